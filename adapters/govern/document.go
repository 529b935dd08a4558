package govern

import (
	"errors"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"continuum/resolver/snapshot"
)

// A Document is what the log keeps of a snapshot: what the caller may say, and
// not what the state knows for itself.
type Document struct {
	Trigger    string         `json:"trigger_type,omitempty"` // empty for a bare document
	Entity     string         `json:"entity,omitempty"`       // empty if it went by "when"
	State      jsontext.Value `json:"entity_state"`
	Completed  jsontext.Value `json:"completed,omitzero"`
	Transition jsontext.Value `json:"transition,omitzero"`
	Responses  jsontext.Value `json:"response_history,omitzero"`
}

const heartbeat = "heartbeat"

// parseSnapshot picks out the members of a snapshot that count with a state.
func parseSnapshot(text []byte) (document *Document, requestID string, err error) {
	var parsed struct {
		Document  `json:",inline"`
		RequestID jsontext.Value `json:"request_id"`
	}
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, "", err
	}
	if id := parsed.RequestID; id != nil && id.Kind() != 'n' {
		if json.Unmarshal(id, &requestID) != nil || requestID == "" || len(requestID) > snapshot.MaxKeyBytes {
			return nil, "", fmt.Errorf("request_id must be text, of 1 byte up to the limit of %d", snapshot.MaxKeyBytes)
		}
	}
	parsed.Responses = decisiveResponses(parsed.Responses)
	return &parsed.Document, requestID, nil
}

func isSnapshot(text []byte) bool {
	var parsed struct {
		State jsontext.Value `json:"entity_state"`
	}
	return json.Unmarshal(text, &parsed) == nil && parsed.State != nil
}

// decisiveResponses keeps the new response and one earlier one on its topic,
// which is all that a rule reads. Otherwise the log would grow with the square
// of a conversation's length.
func decisiveResponses(all jsontext.Value) jsontext.Value {
	var entries []jsontext.Value
	if all.Kind() != '[' || json.Unmarshal(all, &entries) != nil || len(entries) <= 2 {
		return all
	}
	topicOf := func(entry jsontext.Value) *string {
		var response struct {
			Topic *string `json:"state_ref"`
		}
		if json.Unmarshal(entry, &response) != nil {
			return nil
		}
		return response.Topic
	}
	last, earlier := entries[len(entries)-1], entries[0]
	topic := topicOf(last)
	for _, entry := range entries[:len(entries)-1] {
		other := topicOf(entry)
		if other == nil {
			earlier = entry
		} else if topic != nil && *other == *topic {
			earlier = entry
			break
		}
	}
	return fmt.Appendf(nil, "[%s,%s]", earlier, last)
}

// text returns JSON that resolves, given entity as the option, as the document did.
func (d *Document) text() (text []byte, entity string) {
	if d.Trigger == "" {
		return d.State, d.Entity
	}
	text, _ = json.Marshal(d) // its parts are valid JSON
	return text, ""
}

// overlay returns the members of base, with those of top in their place.
func overlay(base, top jsontext.Value) (jsontext.Value, error) {
	var members, newer map[string]jsontext.Value
	if err := errors.Join(json.Unmarshal(base, &members), json.Unmarshal(top, &newer)); err != nil {
		return nil, err
	}
	maps.Copy(members, newer)
	return json.Marshal(members, json.Deterministic(true))
}

// canonical returns a digest of JSON that ignores spacing and the order of keys.
func canonical(text jsontext.Value) string {
	sorted := text.Clone()
	_ = sorted.Format(jsontext.ReorderRawObjects(true)) // the decoder has checked it
	return digest(string(sorted))
}
