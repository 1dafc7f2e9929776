package device

import _ "github.com/hyperspherediff/hsdiff/internal/device/smeguard" // acts before GoMLX starts
