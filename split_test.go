package hsdiff

import (
	"slices"
	"testing"

	"github.com/hyperspherediff/hsdiff/internal/synthetic"
)

func TestATenthOfEachClassIsHeldOut(t *testing.T) {
	data := synthetic.Vectors(generator(2), 4, 1000, 200, 50)
	m := mustTrain(t, data, TrainOptions{Steps: 1})
	trained, heldOut, err := m.Split(data)
	if got := data.Select(heldOut).Counts(); err != nil || !slices.Equal(got, []int{101, 20, 5}) || len(trained) != 1124 {
		t.Errorf("held out %v and trained on %d: %v", got, len(trained), err)
	}
}
