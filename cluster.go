package hsdiff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/hyperspherediff/hsdiff/dataset"
	"github.com/hyperspherediff/hsdiff/internal/badinput"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/launch"
	"github.com/hyperspherediff/hsdiff/internal/mpi"
	"github.com/hyperspherediff/hsdiff/internal/rowset"
	"github.com/hyperspherediff/hsdiff/internal/train"
	"github.com/hyperspherediff/hsdiff/internal/weightfile"
)

// Cluster is the processes, or ranks, that mpirun or srun started together. The zero value is this process alone.
// It is for one goroutine at a time.
type Cluster struct {
	world *mpi.World
	// cores is this rank's share of its machine.
	cores int
}

// JoinCluster waits for the other ranks, and limits this one to its share of its machine's cores and GPUs.
// Without other ranks it does nothing, and needs no MPI. Call it once, and end with Leave.
func JoinCluster() (Cluster, error) {
	device.ReserveGPU()
	world, err := mpi.Join()
	return Cluster{world, launch.ShareCores()}, err
}

// Leave waits for the other ranks to leave too. It takes this rank's error, if any, which ends their work, and returns
// that or else the first of theirs.
func (c Cluster) Leave(err error) error { return c.world.Leave(err) }

// Rank returns the number of this process, from 0.
func (c Cluster) Rank() int { return c.world.Rank() }

// Size returns the number of ranks.
func (c Cluster) Size() int { return c.world.Size() }

// String says how many ranks and threads there are, and whether the launcher keeps cores from them.
func (c Cluster) String() string {
	text := fmt.Sprintf("ranks: %d, threads in each: %d", c.Size(), runtime.GOMAXPROCS(0))
	if runtime.NumCPU() < c.cores {
		text += fmt.Sprintf("; the launcher binds each rank to %d of the %d cores that it could have: "+
			"give mpirun --bind-to none, or srun --cpus-per-task", runtime.NumCPU(), c.cores)
	}
	return text
}

// checkSameJob refuses a rank whose data, options or kind of device are not those of rank 0.
func (c Cluster) checkSameJob(data *dataset.Dataset, opts TrainOptions) error {
	if c.world == nil {
		return nil
	}
	d, err := device.Current()
	if err != nil {
		return err
	}
	described := describeData(data, rowset.Sums(data))
	terms := []string{
		fmt.Sprintf("%d rows of %s", described.Rows, rowShape(data.Layout)),
		fmt.Sprintf("data with the hash %.12s", described.RowsHash), fmt.Sprintf("labels with the hash %.12s", described.LabelsHash),
		fmt.Sprintf("-o %q", opts.Output), fmt.Sprint("--steps ", opts.Steps), fmt.Sprint("--time ", opts.Time), fmt.Sprint("--seed ", opts.Seed),
		"--device " + d.Name,
	}
	embeddings := "no --embeddings"
	if opts.Embeddings != nil {
		embeddings = fmt.Sprintf("--embeddings with the hash %.12s", describeData(opts.Embeddings, rowset.Sums(opts.Embeddings)).RowsHash)
	}
	terms = append(terms, embeddings)
	first, err := c.world.Broadcast([]byte(strings.Join(terms, "\n")))
	for _, term := range terms {
		var theirs []byte
		if theirs, first, _ = bytes.Cut(first, []byte("\n")); err == nil && term != string(theirs) {
			err = differentJob(fmt.Errorf("it has %s, and rank 0 has %s", term, theirs))
		}
	}
	return c.world.Agree(err)
}

func differentJob(difference error) error {
	return badinput.Errorf("%w: give all ranks the same data and flags, or --no-mpi for each to train a model of its own", difference)
}

// lead gives the other ranks the model that rank 0 has prepared or resumed. So they need neither its disk nor its luck
// with the clock.
func (c Cluster) lead(m *Model) error {
	if c.world == nil {
		return nil
	}
	var content bytes.Buffer
	if err := m.write(&content); err != nil {
		return err
	}
	_, err := c.world.Broadcast(content.Bytes())
	return err
}

// follow is Train for the other ranks.
func follow(ctx context.Context, data *dataset.Dataset, opts TrainOptions) (*Model, error) {
	content, err := opts.Cluster.world.Broadcast(nil)
	if err != nil {
		return nil, err
	}
	arrays, metadata, err := weightfile.Decode(content)
	if err != nil {
		return nil, err
	}
	m, err := assemble(metadata, arrays)
	if err != nil {
		return nil, err
	}
	if len(m.record.Training.Curve) == 0 { // a new model has no weights yet
		m.record.Training.Best = nil
	}
	if err := cmp.Or(m.record.Settings.conflict(opts), m.record.Embeddings.conflict(opts)); err != nil {
		return nil, differentJob(fmt.Errorf("the model of rank 0 differs: %w", err))
	}
	opts.Progress, opts.EmbeddingProgress = nil, nil
	return m.trainInMemory(ctx, data, opts)
}

// team returns this rank's rows of each batch.
func (c Cluster) team(batchSize int) (team train.Team, from, to int) {
	from, to = c.world.Part(batchSize)
	return train.Team{World: c.world, Share: float64(to-from) / float64(batchSize)}, from, to
}

// checkBatchSize refuses a batch that would leave a rank without rows.
func (c Cluster) checkBatchSize(size int) error {
	if size < c.Size() {
		return badinput.Errorf("%d ranks cannot share a batch of %d: start fewer, or give a larger --batch-size", c.Size(), size)
	}
	return nil
}
