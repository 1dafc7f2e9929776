//go:build static || !(linux || (windows && amd64))

package device

func openGPU() (Device, error) {
	return Device{}, absent("this build has no CUDA: use the ordinary build for Linux, or that for Windows on amd64")
}
