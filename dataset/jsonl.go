package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// eachField visits the values of a record. Those of inner objects have names such as "metadata.label", and a
// record that is no object has one field.
func eachField(text []byte, visit func(name, raw string)) (valid bool) {
	source := unsafe.String(unsafe.SliceData(text), len(text))
	// Python's json module writes NaN and Infinity, which only matter in a vector.
	if !gjson.Valid(source) && !gjson.Valid(strings.NewReplacer("NaN", "0", "Infinity", "0").Replace(source)) {
		return false
	}
	var walk func(name string, value gjson.Result, depth int)
	walk = func(name string, value gjson.Result, depth int) {
		const deepest = 4
		if !value.IsObject() || depth == deepest {
			visit(name, strings.TrimSpace(value.Raw))
			return
		}
		value.ForEach(func(key, inner gjson.Result) bool {
			if depth > 0 {
				key.Str = name + "." + key.Str
			}
			walk(key.Str, inner, depth+1)
			return true
		})
	}
	walk("value", gjson.Parse(source), 0)
	return true
}

// jsonLabel returns a string without its quotes, and any other value as it is spelled.
func jsonLabel(raw []byte) string {
	text := string(raw)
	switch {
	case text == "null" || text == "NaN":
		return ""
	case strings.HasPrefix(text, `"`):
		return gjson.Parse(text).Str
	case text == "true" || text == "false":
		return boolText(text == "true")
	}
	return text
}

// asLines rewrites a file that is one JSON array of rows with a row on each line, and returns any other as it is.
func asLines(in *input, first []byte) (*input, error) {
	first = bytes.TrimSpace(first)
	inner, isArray := bytes.CutPrefix(first, []byte("["))
	if inner = bytes.TrimSpace(inner); !isArray || len(inner) > 0 && inner[0] != '{' && (inner[0] != '[' || ending(in.path) != ".json") {
		return in, nil
	}
	text, err := in.openText()
	if err != nil {
		return nil, err
	}
	var rows []json.RawMessage
	if err := json.NewDecoder(text).Decode(&rows); err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	var lines bytes.Buffer
	for _, row := range rows {
		_ = json.Compact(&lines, row) // it was just decoded
		lines.WriteByte('\n')
	}
	return memoryInput(in.path, lines.Bytes())
}

func openJSON(in *input) (*table, error) {
	f, err := newTextFile(in)
	if err != nil {
		return nil, err
	}
	records, err := f.first(1, 0)
	if err == nil && len(records) > 0 {
		if f.in, err = asLines(in, records[0].text); err == nil {
			records, err = f.first(sampleRows, sampleBytes)
		}
	}
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, errNoRows
	}
	t, index := sampleJSON(records)
	if isOneObject := ending(in.path) == ".json" && f.in == in && len(records) == 1; isOneObject || len(t.names) == 0 {
		return nil, errors.New("it is not a JSON object or list for each row; from pandas, save it with to_json(orient='records', lines=True)")
	}
	t.text, f.label = f, jsonLabel
	f.newSplitter = func() func([]byte) ([][]byte, string) {
		cells := make([][]byte, len(t.names))
		return func(text []byte) ([][]byte, string) {
			clear(cells)
			valid := eachField(text, func(name, raw string) {
				if i, known := index[name]; known {
					cells[i] = unsafe.Slice(unsafe.StringData(raw), len(raw))
				}
			})
			if !valid {
				return nil, "is not valid JSON"
			}
			return cells, ""
		}
	}
	t.read = func(l *loader, s selection) ([][]string, error) { return f.read(l, t, s) }
	return t, nil
}

// sampleJSON finds the fields of the first records, and returns each one's index by its name too.
func sampleJSON(records []record) (*table, map[string]int) {
	t, index := &table{}, map[string]int{}
	var samples [][]string
	var quoted []bool
	for _, r := range records {
		eachField(r.text, func(name, raw string) {
			i, known := index[name]
			if !known {
				i, index[name] = len(t.names), len(t.names)
				t.names, samples, quoted = append(t.names, name), append(samples, nil), append(quoted, false)
			}
			samples[i] = append(samples[i], jsonLabel([]byte(raw)))
			quoted[i] = quoted[i] || strings.HasPrefix(raw, `"`)
		})
	}
	for i, cells := range samples {
		c := sampledColumn(cells, false)
		if c.storedAsText = quoted[i]; c.kind == columnText && !quoted[i] && strings.HasPrefix(cells[0], "[") {
			c.kind = columnOther
		}
		t.columns = append(t.columns, c)
	}
	return t, index
}
