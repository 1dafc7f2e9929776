// Loading loads one data set for bench/loading.py and bench/formats.py, prints the seconds that took, and
// saves it to any further paths.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/hyperspherediff/hsdiff/dataset"
)

func main() {
	log.SetFlags(0)
	var opts dataset.Options
	flag.StringVar(&opts.Labels, "labels", "", "label file or column")
	flag.StringVar(&opts.Vectors, "vectors", "", "key or columns of the rows")
	flag.BoolVar(&opts.SkipBad, "skip-bad", false, "drop bad rows")
	flag.IntVar(&opts.Height, "height", 0, "height of the images")
	flag.IntVar(&opts.Width, "width", 0, "width of the images")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: loading [flags] DATA [OUT...]")
	}

	start := time.Now()
	d, err := dataset.Load(flag.Arg(0), opts)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(start).Seconds())
	for _, out := range flag.Args()[1:] {
		if err := dataset.Save(out, d, dataset.WriteOptions{Force: true}); err != nil {
			log.Fatal(err)
		}
	}
}
