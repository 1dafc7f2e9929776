package report

import (
	"slices"
	"strings"

	"github.com/hyperspherediff/hsdiff/metrics"
)

// A classTable is drawn by classes.js, a screenful at a time, so that it may hold any number of classes.
type classTable struct {
	Columns []string   `json:"columns"`
	Rows    []classRow `json:"rows"`
}

type classRow struct {
	Label  string `json:"label"`
	Faults string `json:"faults"`
	// Each cell holds the generated value and the held-out one, as text, and whether they are at fault.
	Cells [][3]any `json:"cells"`
}

func (e *Evaluation) classTable(order []int) classTable {
	if e.Invented != nil {
		return e.inventedTable()
	}
	columns := slices.DeleteFunc(e.metrics(), func(m metric) bool {
		return slices.Contains([]string{"kid", "density", "hcr", "repeats"}, m.key)
	})
	table, faults := classTable{Columns: []string{"Rows"}}, e.faultsByLabel()
	for _, m := range columns {
		table.Columns = append(table.Columns, strings.TrimSuffix(m.Name, " distance"))
	}
	for _, i := range order {
		class := &e.Classes[i]
		row := classRow{Label: class.Label, Cells: [][3]any{{count(class.Generated.Rows), count(class.Holdout.Rows), false}}}
		row.Faults = nameFaults(faults[class.Label])
		for _, m := range columns {
			atFault := slices.ContainsFunc(faults[class.Label], m.shows)
			row.Cells = append(row.Cells, [3]any{m.format(m.value(&class.Generated)), m.format(m.value(&class.Holdout)), atFault})
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func nameFaults(faults []metrics.Finding) string {
	names := make([]string, len(faults))
	for i, fault := range faults {
		names[i] = strings.ReplaceAll(string(fault.Fault), "_", " ")
	}
	return strings.Join(names, ", ")
}
