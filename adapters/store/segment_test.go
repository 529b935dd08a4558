package store_test

import (
	"bytes"
	"strings"
	"testing"

	"continuum/adapters/store"
)

func FuzzASegmentGivesBackItsLines(f *testing.F) {
	const id, moment = "0123456789abcdef0123456789abcdef", "2030-01-31T09:00:00.5Z"
	for _, seed := range []string{"", id + "/" + id + id, moment, strings.Repeat(`\":2/`+id[1:]+`"`, 9), "/0" + id + "/1" + id + "/2" + id + "\x01\x10"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text[:min(len(text), 4096)], "?")
		var lines [][]byte
		w := store.NewSegmentWriter(store.Head{})
		err := store.ViewEmpty(func(tx *store.Tx) error {
			for n := range int64(3) {
				store.Put(tx, "key/"+text, map[string][]string{text: {text, moment, id}})
				store.Put(tx, "n", n+1)
				store.Append(tx, &text, store.Traces{Name: text, Text: text})
				lines = append(lines, tx.Record(n+1).Line)
				if record, err := store.ParseRecord(lines[n]); err != nil || record.Traces.Text != text || record.Written("key/"+text) == nil {
					t.Fatalf("%s reads as %+v, %v", lines[n], record, err)
				}
				tx.Fail(w.Add(lines[n]))
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		data := w.Bytes()
		segment, err := store.OpenSegment(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		var got [][]byte
		err = segment.Lines(1, func(line []byte) error { got = append(got, line); return nil })
		if want := bytes.Join(lines, nil); err != nil || !bytes.Equal(bytes.Join(got, nil), want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
