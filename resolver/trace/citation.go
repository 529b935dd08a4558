package trace

import (
	"continuum/lang/plain"
	"continuum/resolver"
)

// A Citation is a recorded decision that a constraint enforces.
type Citation struct {
	ID       string `json:"id"`
	Name     string `json:"-"` // as much of the id as a person needs
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

func (c Citation) String() string {
	if c.Name == "" {
		c.Name = c.ID
	}
	return plain.Escaped(c.Name + ": " + c.Question + " — " + c.Answer)
}

// A Citer returns the decisions behind a constraint. It may be nil.
type Citer func(domain, constraint string) []Citation

// Of returns the decisions behind the constraint of r.Results[i].
func (cite Citer) Of(r *resolver.Resolution, i int) []Citation {
	if cite == nil {
		return nil
	}
	return cite(r.Domain(), r.Constraint(i).Name)
}

func appendCitationsJSON(dst []byte, cited []Citation) []byte {
	if len(cited) == 0 {
		return dst
	}
	member := func(key, text string) {
		dst = quoted(append(dst, key...), func(dst []byte) []byte { return append(dst, text...) })
	}
	dst = append(dst, `,"decisions":[`...)
	for _, c := range cited {
		dst = comma(dst)
		member(`{"id":`, c.ID)
		member(`,"question":`, c.Question)
		member(`,"answer":`, c.Answer)
		dst = append(dst, '}')
	}
	return append(dst, ']')
}
