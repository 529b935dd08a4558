package govern

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/rawjson"
	"continuum/adapters/store"
	"continuum/lang/english"
	"continuum/lang/plain"
)

// An erasure takes out of a state all that it holds of the instances with one key.
type erasure struct {
	entity, key string
	by          Signature

	instances map[string]Identity // by ID
	names     []string            // of the instances, as acts and alerts give them
	needles   [][]byte            // their IDs and names, as they are in a record's line
	keyPaths  [][]string          // where the entities read their keys in a document
	found     bool

	records  map[int64]bool // that have been erased
	mentions map[int64]bool // checks of other instances whose documents have the key
	shared   time.Time      // of the last erased check that was another instance's history too
}

// Erase removes the values and the records of the instances with a key, of one
// entity or of all. Other records lose what they say of those instances.
func Erase(s *store.Store, entity, key string, by Signature) ([]string, error) {
	if key == "" {
		return nil, errors.New("say whose data to erase with --key")
	}
	e := &erasure{entity: entity, key: key, by: by, instances: map[string]Identity{}, records: map[int64]bool{}, mentions: map[int64]bool{}}
	if err := e.identify(s); err != nil {
		return nil, err
	}
	var begun int64
	var lines []string
	_, err := s.Update(func(tx *store.Tx) (err error) {
		if lines, err = e.eraseValues(tx); err != nil {
			return err
		}
		begun = tx.BeginRemoval(e.subject(), "The data of one key was erased "+by.words(tx.Now())+".")
		return recordAct(tx, &Event{Kind: Erasing, Signature: by.Scrubbed()}, []string{"Began to erase the data of one key."})
	})
	if err != nil {
		return nil, err
	}
	done, err := s.Rewrite(begun, begun-1, e.choose)
	if err != nil {
		return nil, fmt.Errorf("the erase is not finished, so run it again: %w", err)
	}
	files, err := s.Purge(e.isInFile)
	if err != nil {
		return nil, fmt.Errorf("the erase is not finished, so run it again: %w", err)
	}
	lines = slices.Insert(lines, 0, fmt.Sprintf("Erased the key's counts, history and reviews, and %s.", english.Count(int(done.Records), "record")))
	if !e.shared.IsZero() {
		lines = append(lines, "Some of those records were also checks of other instances, whose counts, windows and freezes stay.")
	}
	if len(e.mentions) > 0 {
		lines = append(lines, fmt.Sprintf("The same text is still in %s of other instances, the first in record %d. Erase those instances too if it is the same data.",
			english.Count(len(e.mentions), "check"), slices.Min(slices.Collect(maps.Keys(e.mentions)))))
	}
	if files != nil {
		lines = append(lines, "Deleted "+plain.Abridged(strings.Join(files, ", "))+".")
	}
	return lines, finishRemoval(s, begun, done, &Event{Kind: Erasing, Signature: by.Scrubbed()}, lines)
}

func (e *erasure) subject() string { return "erase " + digest(e.entity, e.key) }

func (e *erasure) add(id Identity) {
	if e.entity != "" && id.Entity != e.entity || e.instances[id.ID] == id {
		return
	}
	e.instances[id.ID] = id
	e.needles = append(e.needles, []byte(id.ID))
	for _, name := range []string{id.String(), plain.Escaped(id.String())} {
		quoted, _ := jsontext.AppendQuote(nil, name) // what is not UTF-8 is in no record
		e.names, e.needles = append(e.names, name), append(e.needles, quoted[1:len(quoted)-1])
	}
}

func (e *erasure) isMentioned(text []byte) bool {
	return slices.ContainsFunc(e.needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
}

func (e *erasure) quotedKey() []byte {
	quoted, _ := jsontext.AppendQuote(nil, e.key)
	return quoted
}

// isInFile also knows how a state and a trace from v0.2 give a key, and that a hook names a session's notes by its hash.
func (e *erasure) isInFile(name string, content []byte) bool {
	sum := sha256.Sum256([]byte(e.key))
	return strings.HasSuffix(name, fmt.Sprintf("-%x", sum[:12])) || e.isMentioned(content) || bytes.Contains(content, e.quotedKey()) || bytes.Contains(content, []byte(": "+e.key+"]"))
}

// identify finds the instances, those of entities that an earlier policy had included.
func (e *erasure) identify(s *store.Store) error {
	err := s.View(func(tx *store.Tx) error {
		_, err := loadBinding(tx)
		for _, entity := range append(Entities(tx), e.entity) {
			if entity != "" {
				e.add(identify(entity, e.key))
			}
		}
		e.findKeyPaths(tx)
		e.found = slices.ContainsFunc(tx.Removals().Latest, func(r store.Removal) bool { return r.Unfinished && r.Subject == e.subject() })
		return err
	})
	if err != nil {
		return err
	}
	member := append([]byte(`"key":`), e.quotedKey()...)
	note := func(object []byte) {
		var id Identity
		if json.Unmarshal(object, &id) == nil && id.HasKey(e.key) && (e.entity == "" || id.Entity == e.entity) {
			e.add(id)
			e.found = true
		}
	}
	err = s.Pages(0, func(page []*store.Record) error {
		for _, record := range page {
			e.found = e.found || e.isUnjudgedCall(record)
			if !bytes.Contains(record.Line, member) && !e.isMentioned(record.Line) {
				e.found = e.found || bytes.Contains(rawjson.Member(record.Event, "inherited"), e.quotedKey())
				continue
			}
			for outcome := range rawjson.Elements(rawjson.Member(record.Event, "outcomes")) {
				note(outcome)
			}
			for _, write := range record.Writes {
				if strings.HasPrefix(write.Key, instancePrefix) && !store.Removes(write.Value) {
					note(write.Value)
				}
			}
		}
		return nil
	})
	if err == nil && !e.found {
		return errors.New("the state holds nothing of that key, so nothing was changed; continuum status --all lists the keys")
	}
	return err
}

func (e *erasure) findKeyPaths(tx *store.Tx) {
	policy, _ := store.Get[outline](tx, policyKey)
	for entity, details := range policy.EntityDetails {
		if details.Key != "" && (e.entity == "" || e.entity == entity) {
			e.keyPaths = append(e.keyPaths, strings.Split(cmp.Or(details.From[details.Key], details.Key), "."))
		}
	}
}

// isUnjudgedCall reports whether a record is of a call that no entity took, and has the key where an entity reads it.
func (e *erasure) isUnjudgedCall(record *store.Record) bool {
	if string(rawjson.Unquote(rawjson.Member(record.Event, "kind"))) != string(Unjudged) {
		return false
	}
	return slices.ContainsFunc(e.keyPaths, func(path []string) bool {
		value := rawDocument(record)
		for _, step := range path {
			value = rawjson.Member(value, step)
		}
		return string(value) == e.key || string(rawjson.Unquote(value)) == e.key
	})
}

// eraseValues deletes the instances' own values, which have an ID in their keys, and edits any other that names them.
func (e *erasure) eraseValues(tx *store.Tx) (lines []string, err error) {
	if _, err := loadBinding(tx); err != nil {
		return nil, err
	}
	l, _ := store.Get[ledger](tx, ledgerKey)
	for id := range e.instances {
		if in, found := store.Get[*instance](tx, instancePrefix+id); found {
			l.Instances--
			store.Put(tx, ledgerKey, l)
			if in.Freeze != nil {
				lines = []string{"It was frozen, and the freeze has gone with the rest."}
			}
		}
	}
	changed := map[string]jsontext.Value{}
	store.Scan(tx, "", func(key string, v jsontext.Value) {
		switch {
		case e.isMentioned([]byte(key)):
			changed[key] = nil
		case key != policyKey && key != compiledKey && e.isMentioned(v):
			changed[key] = e.appendWithout(nil, v)
		}
	})
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		if changed[key] == nil {
			tx.Delete(key)
		} else {
			store.Put(tx, key, changed[key])
		}
	}
	return lines, tx.Err()
}

func (e *erasure) isErased(id string) bool { return e.instances[id].ID != "" }

// appendWithout appends a JSON value without the members, the elements and the lines of text that are about the instances.
func (e *erasure) appendWithout(out, value []byte) []byte {
	if !e.isMentioned(value) {
		return append(out, value...)
	}
	switch value[0] {
	case '{':
		out = append(out, '{')
		for name, member := range rawjson.Members(value) {
			if !e.isErased(string(name)) {
				out, _ = jsontext.AppendQuote(out, name)
				out = append(e.appendWithout(append(out, ':'), member), ',')
			}
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case '[':
		out = append(out, '[')
		for element := range rawjson.Elements(value) {
			subject := string(rawjson.Unquote(rawjson.Member(element, "subject")))
			if !e.isErased(string(rawjson.Unquote(element))) && !slices.Contains(e.names, subject) {
				out = append(e.appendWithout(out, element), ',')
			}
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	}
	lines := strings.Split(string(rawjson.Unquote(value)), "\n")
	for i := range lines {
		for _, name := range e.names {
			const instead = "an erased instance"
			if before, _, described := strings.Cut(lines[i], name+":"); described {
				lines[i] = before + instead // what follows may quote its values
			}
			lines[i] = strings.ReplaceAll(lines[i], name, instead)
		}
	}
	out, _ = jsontext.AppendQuote(out, strings.Join(lines, "\n"))
	return out
}

func (e *erasure) choose(record *store.Record) (store.Cause, jsontext.Value) {
	inherited := record.Number == 1 && bytes.Contains(rawjson.Member(record.Event, "inherited"), e.quotedKey())
	reviewed := rawjson.Int(rawjson.Member(rawjson.Member(record.Event, "review"), "id"))
	unjudged := e.isUnjudgedCall(record)
	if !inherited && !unjudged && !e.records[reviewed] && !e.isMentioned(record.Line) {
		e.noteMention(record)
		return "", nil
	}
	event, err := decodeEvent(record)
	if err != nil || event.Kind == Removed {
		return cmp.Or(record.Removed, store.Edited), record.Event // it only carries a value
	}
	own := slices.ContainsFunc(event.Outcomes, func(o Outcome) bool { return e.isErased(o.ID) })
	others := slices.ContainsFunc(event.Instances, func(id string) bool { return !e.isErased(id) })
	switch {
	case event.Kind == Erasing || event.Kind == Checked && !own:
		return "", nil
	case own:
		e.records[record.Number] = true
		if slices.ContainsFunc(event.Outcomes, func(o Outcome) bool { return o.History && !e.isErased(o.ID) }) && event.Time.After(e.shared) {
			e.shared = event.Time
		}
		return store.Erased, removedEvent(event.At, e.shared)
	case unjudged || e.records[reviewed] || len(event.Instances) > 0 && !others:
		return store.Erased, removedEvent(event.At, e.shared)
	case inherited:
		event.Inherited = nil
		without, _ := json.Marshal(event) // it has just been decoded
		return store.Edited, without
	}
	return store.Edited, e.appendWithout(nil, record.Event)
}

// noteMention notes a check that stays, if its document has the key as one of its texts.
func (e *erasure) noteMention(record *store.Record) {
	if bytes.Contains(record.Line, e.quotedKey()) && rawjson.Member(record.Event, "outcomes") != nil && bytes.Contains(rawDocument(record), e.quotedKey()) {
		e.mentions[record.Number] = true
	}
}

func rawDocument(record *store.Record) []byte {
	if record.Document != nil {
		return record.Document
	}
	return rawjson.Member(rawjson.Member(record.Event, "document"), "entity_state")
}
