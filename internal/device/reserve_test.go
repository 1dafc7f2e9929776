package device

import (
	"os"
	"testing"
)

func TestRanksOnOneMachineTakeItsGPUsInTurn(t *testing.T) {
	for _, c := range []struct{ ranksHere, index, visible, want string }{
		{"1", "0", "2,3", "2,3"},
		{"3", "0", "2,3", "2"},
		{"3", "1", "2,3", "3"},
		{"3", "2", "2,3", "2"},
		{"3", "1", "GPU-8932f937", "GPU-8932f937"}, // the launcher has given each rank its own
		{"3", "1", "", ""},
	} {
		t.Setenv("OMPI_COMM_WORLD_SIZE", "6")
		t.Setenv("OMPI_COMM_WORLD_LOCAL_SIZE", c.ranksHere)
		t.Setenv("OMPI_COMM_WORLD_LOCAL_RANK", c.index)
		t.Setenv(visibleVariable, c.visible)
		ReserveGPU()
		ReserveGPU() // as by JoinCluster and then UseDevice
		if got := os.Getenv(visibleVariable); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
