// Command gen writes the assembly of package kernel, once for each vector width.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

func main() {
	for _, t := range []*target{{name: "AVX2", file: "avx2", lanes: 8}, {name: "AVX512", file: "avx512", lanes: 16}} {
		t.Context = build.NewContext()
		t.gemm()
		t.winograd()
		t.vectorMachine()
		if !t.wide() {
			t.transpose()
		}
		t.constantTable()
		if err := t.write(); err != nil {
			log.Fatal(err)
		}
	}
}

// constantTable lays out every value that constant was asked for, a whole vector each.
func (t *target) constantTable() {
	t.StaticGlobal("constants")
	t.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, bits := range t.constants {
		for range t.lanes / 2 {
			t.AppendDatum(pair(bits))
		}
	}
}

func (t *target) write() error {
	file, err := t.Result()
	if err != nil {
		return err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	file.Includes = append(file.Includes, "go_asm.h")
	config := printer.Config{Argv: []string{"go", "run", "./gen"}, Pkg: "kernel"}
	for ending, p := range map[string]printer.Printer{"s": printer.NewGoAsm(config), "go": printer.NewStubs(config)} {
		text, err := p.Print(file)
		if err != nil {
			return err
		}
		if err := os.WriteFile(fmt.Sprintf("%s_amd64.%s", t.file, ending), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
