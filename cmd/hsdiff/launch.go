package main

import (
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/internal/device"
	"github.com/hyperspherediff/hsdiff/internal/launch"
	"github.com/hyperspherediff/hsdiff/internal/selfcheck"
)

// runInPlace runs the command on its device and its share of the machine. Only train joins the other ranks.
func (j job) runInPlace(command *kong.Context, line commandLine) (err error) {
	launch.ShareCores()
	if strings.HasPrefix(command.Command(), "train ") && !line.Train.NoMPI {
		if j.cluster, err = hsdiff.JoinCluster(); err != nil {
			return err
		}
	}
	if j.cluster.Rank() > 0 {
		j.out = io.Discard
	} else if j.cluster.Size() > 1 {
		j.say("Training over MPI (%v).", j.cluster)
	}
	// Unlike hsdiff.UseDevice, this leaves the GPU asleep for a command that runs no network.
	err = device.Use(line.Device, selfcheck.Check, func(d device.Device) { j.say("Running on %s.", d.Description) })
	if err == nil {
		err = command.Run(j)
	}
	if err = j.cluster.Leave(err); j.cluster.Rank() > 0 {
		return nil // rank 0 reports it, and launchers pass on its status
	}
	return err
}
