// Command extractors times an ONNX model for bench/extractors.py. It prints the seconds to the first batch's
// features, and then the seconds for each further image.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/hyperspherediff/hsdiff"
	"github.com/hyperspherediff/hsdiff/dataset"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: extractors MODEL.onnx IMAGES.npz")
	}
	images, err := dataset.Load(os.Args[2], dataset.Options{})
	check(err)
	began := time.Now()
	extractor, err := hsdiff.OpenExtractor(os.Args[1], hsdiff.ONNXOptions{})
	check(err)
	var first time.Time
	var firstBatch int
	_, err = extractor.Embed(context.Background(), images, hsdiff.EmbedOptions{Progress: func(done, _ int) {
		if firstBatch == 0 {
			first, firstBatch = time.Now(), done
		}
	}})
	check(err)
	fmt.Println(first.Sub(began).Seconds(), time.Since(first).Seconds()/float64(images.Len()-firstBatch))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
