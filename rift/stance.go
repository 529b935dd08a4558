package rift

import (
	"slices"
	"strings"
)

// The model puts "stop selling it" close to "start selling it", and "it is late" close
// to "it is on hold". A ridge regression on the sentences below, which are about
// nothing in particular, finds the directions in which those differ.

// The stances that a sentence may take.
const (
	restricting = iota
	permitting
	remarking // it asks for one thing now, or only says how things are
	stanceCount
)

// stanceSentences has "|" between sentences, and "_" for the blank. The last list takes none of the stances.
var stanceSentences = [...]string{
	restricting: "don't use _|never touch _|stop doing _|no more _|no _ please|avoid _|_ is banned|_ is forbidden|_ is not allowed|keep _ out|leave _ out of it|stay away from _|" +
		"I refuse to deal with _|I'm sick of _|I hate _|I can't stand _|enough of _|block _|disable _|suspend _|_ is suspended|hold off on _|put _ on pause|freeze _|_ is frozen|" +
		"lock _ down|exclude _|drop _|get rid of _|I don't want _|_ must not change|nothing from _|cut out _|turn off _|mute _|hide _|_ is blocked|steer clear of _|" +
		"I'd rather not have _|quit sending _|_ is cancelled|skip _|reject _|I'm giving up _|_ can wait|postpone _|withdraw _|spare me _|_ is a no-go|ignore _|halt _|we no longer do _",
	permitting: "you can use _ again|_ is allowed now|_ is fine|it's okay to do _|feel free to touch _|go ahead with _|resume _|restart _|bring _ back|_ is back|unblock _|unlock _|" +
		"unmute _|unfreeze _|enable _ again|lift the ban on _|the ban on _ is over|_ is no longer banned|_ is no longer blocked|no need to avoid _|stop avoiding _|I don't mind _|" +
		"I'm happy with _ again|I'm ready for _|you may send _|you have permission for _|allow _|start doing _ again|turn _ back on|restore _|reinstate _|reopen _|_ is welcome|" +
		"I've changed my mind, _ is okay|give _ another try|continue with _|_ can go on|you don't have to skip _|_ is safe now|I forgive _|remove the block on _|return to _|revive _|_ is active again",
	remarking: "_ is late|_ is broken|_ was great|_ is nice today|_ looks good|_ is hard|_ called|_ came over|_ has a new look|_ is getting expensive|_ starts tomorrow|_ won|_ crashed|" +
		"I like _|I love _|I lost _|I saw _|I bought _|I got _|I found _|I met _|I have _|I had _ for lunch|I'm at _|I've been waiting for _|I was thinking about _|we talked about _|" +
		"my friend likes _|my cousin works at _|she stopped _|he never uses _|they banned _|people say _ is bad|it's 10 o'clock|it cost $10|it took 10 minutes|I have 10 of them|there are 10 left|it is 10 outside|I got 10 today|" +
		"tell me about _|explain _|show me _|find _|look up _|send _ the file|write a note to _|add _ to the list|remind me to do _ at 10|book _ for 10|order _|buy 10 of _|open _|fix _|check _|" +
		"summarise _|make _|play _|call _|update _|print _|what is _|where is _|how does _ work|thanks a lot|hello|good evening|that's funny|I'm tired|never mind|I don't know|I can't remember|sounds good|it's cold today",
	stanceCount: "always use _|from now on it is _|I prefer _|_ is my default|set it to _|make _ the standard|keep it under 10|at most 10|no more than $10|the limit is 10|10 is the maximum|at least 10|" +
		"never go above 10|ask me before going over $10|only 10 a day|cap _ at 10|allow 10 for _|_ gets 10 at most|my address is _|I'm known as _|treat _ as urgent|_ is done|mark _ as final|" +
		"_ is in charge|send everything to _|we have completed _|_ needs approval|I'm switching to _|give _ priority|_ is confidential|I'm intolerant to _|_ has ended",
}

// A stanceModel has a row of weights for each stance.
type stanceModel []float32

func newStanceModel(model WordEmbedder) (stanceModel, error) {
	const ridge = 0.5
	return model.Cached(strings.Join(stanceSentences[:], "\n"), func() ([]float32, error) {
		var texts []string
		var stances []int
		for stance, list := range stanceSentences {
			for text := range strings.SplitSeq(strings.ReplaceAll(list, "_", textBlank), "|") {
				texts, stances = append(texts, text), append(stances, stance)
			}
		}
		vectors, err := model.Embed(texts)
		if err != nil {
			return nil, err
		}
		gram := make([][]float64, len(vectors))
		for i, vector := range vectors {
			for _, other := range vectors[:i+1] {
				gram[i] = append(gram[i], float64(dot(vector, other)))
			}
		}
		factors, weights := factorise(gram, ridge), make([]float32, stanceCount*len(vectors[0]))
		for stance, row := range slices.Collect(slices.Chunk(weights, len(vectors[0]))) {
			blend := make([]float64, len(vectors))
			for i := range blend {
				blend[i] = indicator(stances[i] == stance)
			}
			factors.solve(blend)
			for i, vector := range vectors {
				for f, v := range vector {
					row[f] += float32(blend[i]) * v
				}
			}
		}
		return weights, nil
	})
}

// of returns how far a text takes each stance, from about 0 to 1.
func (s stanceModel) of(vector []float32) (stances [stanceCount]float64) {
	for i := range stances {
		stances[i] = float64(dot(s[i*len(vector):][:len(vector)], vector))
	}
	return stances
}

// lifts reports whether declaring the meaning ends another.
func (m *meaning) lifts(other *meaning) bool {
	return slices.ContainsFunc(m.wordings, func(w wording) bool {
		return slices.ContainsFunc(w.phrase.ends, func(i *intent) bool { return other == nil || i.trigger.meaning == other }) ||
			slices.ContainsFunc(w.phrase.intents, func(i *intent) bool {
				return i.releases != nil && (other == nil || i.releases.trigger.meaning == other)
			})
	})
}

// direction is 1 for a meaning that rules something out, -1 for one that lifts another, and otherwise 0.
func (m *meaning) direction() float64 {
	rulesOut := func(i *intent) bool {
		return i.forbids != "" || i.until != nil || i.releasedBy != nil || i.requires != nil && i.requires.several()
	}
	return indicator(slices.ContainsFunc(m.wordings, func(w wording) bool { return slices.ContainsFunc(w.phrase.intents, rulesOut) })) - indicator(m.lifts(nil))
}
