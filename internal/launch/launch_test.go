package launch

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

func setEnvironment(t *testing.T, settings string) {
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// The variables are those of the manual pages of mpirun, srun and sbatch.
func TestHere(t *testing.T) {
	const srun = "SLURM_STEP_NUM_TASKS=11 SLURM_STEP_TASKS_PER_NODE=4(x2),3 SLURM_LOCALID=2 "
	for name, c := range map[string]struct {
		environment string
		want        Place
	}{
		"no launcher":         {"", Place{1, 1, 0}},
		"batch script":        {"SLURM_NTASKS=8 SLURM_PROCID=0 SLURM_TASKS_PER_NODE=8", Place{1, 1, 0}},
		"mpirun":              {"OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_LOCAL_SIZE=3 OMPI_COMM_WORLD_LOCAL_RANK=1", Place{6, 3, 1}},
		"mpirun inside Slurm": {srun + "OMPI_COMM_WORLD_SIZE=1", Place{1, 1, 0}},
		"srun, second node":   {srun + "SLURM_NODEID=1", Place{11, 4, 2}},
		"srun, third node":    {srun + "SLURM_NODEID=2", Place{11, 3, 2}},
		"nonsense":            {"SLURM_STEP_NUM_TASKS=2 SLURM_STEP_TASKS_PER_NODE=0 SLURM_LOCALID=-1", Place{2, 1, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			setEnvironment(t, c.environment)
			if got := Here(); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestRanksOnOneMachineShareItsCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	setEnvironment(t, "OMPI_COMM_WORLD_SIZE=4096 OMPI_COMM_WORLD_LOCAL_SIZE=1")
	before := runtime.GOMAXPROCS(0)
	if share := ShareCores(); share < runtime.NumCPU() || runtime.GOMAXPROCS(0) != before {
		t.Errorf("a rank alone on its machine got %d cores and %d threads", share, runtime.GOMAXPROCS(0))
	}
	if machine, err := os.ReadFile("/proc/cpuinfo"); err == nil && ShareCores() > strings.Count(string(machine), "processor\t") {
		t.Errorf("a rank got %d cores, which is more than there are", ShareCores())
	}
	setEnvironment(t, "OMPI_COMM_WORLD_LOCAL_SIZE=4096")
	if share := ShareCores(); share != 1 || runtime.GOMAXPROCS(0) != 1 {
		t.Errorf("a rank on a crowded machine got %d cores and %d threads", share, runtime.GOMAXPROCS(0))
	}
}
