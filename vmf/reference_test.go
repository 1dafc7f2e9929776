package vmf

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// record is one row of a table of reference values, by column name.
type record map[string]float64

func (r record) d() int { return int(r["d"]) }

// readTable reads a file of testdata, whose README says where the values came from.
func readTable(t *testing.T, name string) []record {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	lines, err := csv.NewReader(file).ReadAll()
	if err != nil || len(lines) < 2 {
		t.Fatalf("%s: %d lines, error %v", name, len(lines), err)
	}
	var records []record
	for _, line := range lines[1:] {
		r := record{}
		for i, column := range lines[0] {
			if r[column], err = strconv.ParseFloat(line[i], 64); err != nil {
				t.Fatal(err)
			}
		}
		records = append(records, r)
	}
	return records
}

// checkColumn compares f with a column, to a relative tolerance, and logs the worst error.
func checkColumn(t *testing.T, table []record, column string, tolerance float64, f func(record) float64) {
	t.Helper()
	var worst float64
	for _, r := range table {
		got, want := f(r), r[column]
		if got == want {
			continue
		}
		relative := math.Abs(got/want - 1)
		if !(relative <= tolerance) {
			t.Errorf("%s at d = %d, κ = %v is %v, want %v (off by %.1e)", column, r.d(), r["kappa"], got, want, relative)
		}
		worst = max(worst, relative)
	}
	t.Logf("%s: worst relative error %.1e in %d rows", column, worst, len(table))
}

func TestReferenceValues(t *testing.T) {
	for _, name := range []string{"grid.csv", "scattered.csv"} {
		t.Run(name, func(t *testing.T) {
			table := readTable(t, name)
			checkColumn(t, table, "log_normalizer", 1e-12, func(r record) float64 { return LogNormalizer(r.d(), r["kappa"]) })
			checkColumn(t, table, "mean_cosine", 1e-12, func(r record) float64 { return MeanCosine(r.d(), r["kappa"]) })
			checkColumn(t, table, "entropy", 1e-12, func(r record) float64 { return Entropy(r.d(), r["kappa"]) })
			checkColumn(t, table, "one_minus_mean_cosine", 1e-12, func(r record) float64 {
				return cosineMoments(r.d(), r["kappa"]).gap
			})
			checkColumn(t, table, "kappa", 1e-12, func(r record) float64 {
				return concentration(r.d(), r["mean_cosine"], r["one_minus_mean_cosine"])
			})
			checkColumn(t, table, "log_cone_mass", 1e-8, func(r record) float64 {
				return LogConeMass(r.d(), r["kappa"], r["cone_radius"])
			})
		})
	}
}

func TestMeanCosineDerivReference(t *testing.T) {
	checkColumn(t, readTable(t, "scattered.csv"), "variance", 1e-11, func(r record) float64 {
		return MeanCosineDeriv(r.d(), r["kappa"])
	})
}

func TestOffAxisReference(t *testing.T) {
	checkColumn(t, readTable(t, "off_axis.csv"), "log_cone_mass", 1e-8, func(r record) float64 {
		return newTilted(t, r.d(), r["kappa"], r["offset"], r["cone_radius"]).LogMass()
	})
}

// With a common mean, KL = log C(κp) − log C(κq) + (κp − κq) A(κp), all of which the grid holds.
func TestKullbackLeiblerReference(t *testing.T) {
	table := readTable(t, "grid.csv")
	for _, p := range table {
		for _, q := range table {
			if p.d() != q.d() {
				continue
			}
			mean := direction(p.d(), 0)
			got := KullbackLeibler(mustNew(t, mean, p["kappa"]), mustNew(t, mean, q["kappa"]))
			want := p["log_normalizer"] - q["log_normalizer"] + (p["kappa"]-q["kappa"])*p["mean_cosine"]
			rounding := 1e-15 * (math.Abs(p["log_normalizer"]) + math.Abs(q["log_normalizer"]) + p["kappa"] + q["kappa"])
			if !(got >= 0 && math.Abs(got-want) <= 1e-12*want+rounding) {
				t.Errorf("d = %d, κ = %v against %v: got %v, want %v", p.d(), p["kappa"], q["kappa"], got, want)
			}
		}
	}
}

// Where the log normaliser crosses zero, no relative error can be small. The values are from
// bench/vmf_reference.py's scattered_row, and the tolerance is what rounding κ itself would do.
func TestLogNormalizerNearItsZero(t *testing.T) {
	for d, c := range map[int]struct{ kappa, want float64 }{
		32:     {26.530235127832366, -3.556416811765786e-06},
		512:    {1405.382704231043, -0.00027329915966537615},
		3072:   {11656.734008701966, 4.131756469208965e-05},
		50_000: {267650.28441948915, 0.002186075322234574},
	} {
		checkNear(t, "the log normaliser", LogNormalizer(d, c.kappa), c.want, 1e-15*c.kappa)
	}
}
