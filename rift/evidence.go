package rift

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"continuum/lang/english"
)

// The kinds of evidence for a hypothesis. None depends on what a program is about.
const (
	prior           = iota
	meanCosine      // of the blanked sentence, to the mean of the meaning's wordings
	nearestCosine   // to the nearest of them
	blendShare      // the meaning's share when the sentence is written as a blend of wordings
	behindBest      // how far its score is behind the best meaning's
	sharedStems     // TF-IDF overlap of stems and pairs of them
	wholeCosine     // as meanCosine, for the whole sentence and wordings with the captures' names
	wholeBehindBest // as behindBest, for those
	spanBehindBest  // how far the tagger puts the spans behind its first choice
	spanInside      // how sure the tagger is of the spans' words
	spanKind        // the cosine of the spans' words to their captures' names
	spanKnown       // a span is a known name
	spanDoubtful    // a span does not look like a name
	spanLeak        // the most that the tagger thinks a word outside the spans is a capture
	noSpans         // the meaning has no text to capture
	missingCapture  // a capture that every wording has is not found
	spareNumber     // a number is left over
	numberTaken     // a number is captured
	familiarWords   // words that the meaning's wordings have
	strangeWords    // words that they lack
	fewWordings     // one over the number of wordings
	forbidsAlike    // the sentence forbids: the log of the share of wordings that do
	statesAlike     // it does not: the log of the share that do not
	permitsAlike    // it permits or resumes: the log of the share that do
	asksUnlike      // it asks, and no wording does
	supposesUnlike  // it supposes, and no wording does
	reportsUnlike   // it is about other people or the past, and no wording is
	standingCue     // it has words such as "from now on"
	cueDirection    // its words forbid or permit, as the meaning does
	liftsUnasked    // the meaning lifts another, and no word permits
	stanceDirection // the same as cueDirection, by the stance model
	stanceDistance  // how far its leaning is from that of the wordings
	remarks         // the blanked sentence is more of a remark than the wordings are
	wholeRemarks    // so is the whole sentence
	describesDenial // it says that something is not so, and no wording does
	evidenceCount
)

type evidence [evidenceCount]float64

// evidenceWeights are those of a multinomial logistic regression. specs/matching.md says what they were fitted on.
func evidenceWeights() evidence {
	return evidence{
		prior:           -13.1,
		meanCosine:      5.9,
		nearestCosine:   1.6,
		blendShare:      4.7,
		behindBest:      -5.7,
		sharedStems:     -0.9,
		wholeCosine:     2.7,
		wholeBehindBest: -5.0,
		spanBehindBest:  -5.0,
		spanInside:      3.6,
		spanKind:        5.9,
		spanKnown:       2.0,
		spanDoubtful:    -4.8,
		spanLeak:        -1.8,
		noSpans:         0.5,
		missingCapture:  -5.1,
		spareNumber:     -2.2,
		numberTaken:     2.3,
		familiarWords:   0.6,
		strangeWords:    2.1,
		fewWordings:     2.9,
		forbidsAlike:    0.3,
		statesAlike:     0.7,
		permitsAlike:    0.0,
		asksUnlike:      -9.7,
		supposesUnlike:  -8.9,
		reportsUnlike:   -4.8,
		standingCue:     0.2,
		cueDirection:    2.4,
		liftsUnasked:    -1.3,
		stanceDirection: 1.2,
		stanceDistance:  0.8,
		remarks:         -3.1,
		wholeRemarks:    -0.7,
		describesDenial: -7.0,
	}
}

func (e *evidence) weighed(weights *evidence) (sum float64) {
	for i, v := range e {
		sum += v * weights[i]
	}
	return sum
}

func (g *reading) evidenceFor(h *hypothesis, whole *view) (e evidence) {
	p, own, unblanked, said := g.profiles[h.meaning], &h.view.tallies[h.meaning], &whole.tallies[h.meaning], h.view.cues
	e[prior], e[fewWordings] = 1, 1/float64(len(p.wordings))
	e[meanCosine], e[nearestCosine], e[blendShare], e[sharedStems] = own.cosine, float64(slices.Max(own.cosines)), own.share, own.overlap
	e[behindBest], e[wholeCosine], e[wholeBehindBest] = own.behind, unblanked.cosine, unblanked.behind
	e[spanBehindBest], e[noSpans], e[spareNumber] = h.behind, indicator(len(p.texts) == 0), indicator(h.spare > 0)
	g.addSpanEvidence(&e, h)
	values := h.values()
	for _, c := range p.captures {
		_, found := values[c.name]
		e[missingCapture] = max(e[missingCapture], indicator(!found && p.always[c.name]))
		e[numberTaken] = max(e[numberTaken], indicator(found && c.number))
	}
	familiar := 0
	for _, stem := range said.content {
		if p.stems[stem] {
			familiar++
		}
	}
	e[familiarWords], e[strangeWords] = math.Log1p(float64(familiar)), math.Log1p(float64(len(said.content)-familiar))
	alike := func(count int) float64 { return math.Log((float64(count) + 0.3) / (float64(len(p.wordings)) + 0.3)) }
	if said.forbids {
		e[forbidsAlike] = alike(p.forbidding)
	} else {
		e[statesAlike] = alike(len(p.wordings) - p.forbidding)
	}
	if said.permits {
		e[permitsAlike] = alike(p.permitting)
	}
	e[asksUnlike] = indicator(whole.cues.asks && !p.asks)
	e[supposesUnlike] = indicator(whole.cues.supposes && !p.supposes)
	e[reportsUnlike] = indicator(whole.cues.reports && !p.reports)
	e[standingCue], e[describesDenial] = indicator(said.standing), indicator(said.denies && !p.denies)
	e[cueDirection] = p.direction * (indicator(said.forbids) - indicator(said.permits))
	e[liftsUnasked] = indicator(p.direction < 0 && !said.permits)
	leaning := h.view.stances[restricting] - h.view.stances[permitting]
	e[stanceDirection], e[stanceDistance] = p.direction*leaning, math.Abs(leaning-(p.stances[restricting]-p.stances[permitting]))
	e[remarks], e[wholeRemarks] = h.view.stances[remarking]-p.stances[remarking], whole.stances[remarking]-p.stances[remarking]
	return e
}

func (g *reading) addSpanEvidence(e *evidence, h *hypothesis) {
	spans := h.choice.spans
	for i, t := range g.tokens {
		if t.isWord() && !slices.ContainsFunc(h.slots, slot{start: t.start, end: t.end}.overlaps) {
			e[spanLeak] = max(e[spanLeak], g.scores[i][inside])
		}
	}
	for _, s := range h.slots {
		if s.number {
			continue
		}
		from, to := g.within(s)
		kind, words := g.kinds[s.capture], plainWords(s.value)
		var nearest float32
		for _, vector := range g.vectors[from:to] {
			nearest = max(nearest, dot(vector[len(vector)-len(kind):], kind))
		}
		e[spanKind] += float64(nearest) / float64(len(spans))
		e[spanInside] += min(1, g.sum(inside, from, to)/float64(to-from)) / float64(len(spans))
		e[spanKnown] = max(e[spanKnown], indicator(s.known))
		doubtful := namesNothing(words) || among(" a an some me you your please again now "+prepositions+auxiliaries, words[0]) ||
			among(determiners+prepositions+auxiliaries+"and or again please ", words[len(words)-1]) || anyAmong(negators+auxiliaries+"i you me we ", words)
		e[spanDoubtful] = max(e[spanDoubtful], indicator(doubtful && len(spans) == 1))
	}
}

// cues are what closed classes of words say of a sentence.
type cues struct {
	forbids, permits, asks, supposes, reports, denies, standing bool
	content                                                     []string // the stems of its other words
}

const (
	// restrictions forbid, unless a negator or one of the lifters comes before them.
	restrictions = " avoid avoiding block blocked blocking ban banned forbid forbidden disable disabled mute muted skip skipping exclude excluded off_limits" +
		" enough freeze frozen pause paused hold lock locked suspend suspended blacklist blacklisted out_of away aside refuse restriction "
	lifters = " lift lifted lifting end remove off stop quit mind "
	waivers = " not_mind no_need not_have_to not_need_to no_longer_need no_longer_have no_problem "
	// denials say that something is not so, where other negations give an order.
	denials = " is_not am_not m_not are_not re_not s_not was_not were_not did_not has_not have_not had_not ve_not far_from nowhere_near not_yet" +
		" never_said never_told never_asked not_saying "
	permitters  = " again ok okay fine alright free may allowed allow permitted permission welcome resume resuming back lift go_ahead you_can we_can restart restarting restore reopen reactivate "
	reporters   = " he she they his her their him people said says told apparently reportedly heard ago yesterday used_to was were had last_week last_year last_month last_night "
	imaginers   = " would wouldn might whether someday wish hope "
	standingFor = " from_now going_forward anymore any_more always never ever for_now again until no_more no_longer "
)

func cuesOf(said sentence) (c cues) {
	words, mood := plainWords(said.text), moodOf(said)
	negated, restricted, reversed := false, false, anyAmong(waivers, words)
	for i, word := range words {
		if among(restrictions, word) || i > 0 && among(restrictions, words[i-1]+"_"+word) {
			undone := anyAmong(lifters+"no_longer ", words[max(0, i-3):i]) && word != "limits" || anyAmong(" no_longer not ", words[max(0, i-3):i]) && !among(" of away ", word)
			restricted, reversed = true, reversed || undone || anyAmong(" is_over is_lifted has_ended ", words[i:])
		}
		negated = negated || among(negators+halts+"stopped stopping ", word)
		if !among(subjects+auxiliaries+fillers+determiners+prepositions+openers+"please just and or let now "+textBlank+" "+numberBlank+" ", word) {
			c.content = append(c.content, english.Stem(word))
		}
		// "unblock" and "reopen" undo something.
		c.permits = c.permits || len(word) > 5 && strings.HasPrefix(word, "un") && !among(" unless until under ", word) && !strings.HasPrefix(word, "under") && !strings.HasPrefix(word, "uni")
	}
	c.forbids = (negated || restricted && !c.permits) && !reversed
	c.permits = !c.forbids && (c.permits || reversed || anyAmong(permitters, words))
	c.denies = anyAmong(denials, words) && !anyAmong(" not_allowed not_up_for not_open_to not_to not_going not_be not_okay not_ok not_permitted not_welcome ", words)
	requests := len(words) > 1 && (words[1] == "you" || words[0] == "i" && words[1] == "would")
	c.asks = mood&asking != 0
	c.supposes = mood&supposing != 0 || anyAmong(imaginers, words) && !requests || len(words) > 0 && among(" once had when ", words[0])
	c.reports, c.standing = anyAmong(reporters, words), anyAmong(standingFor, words)
	return c
}

// stemsIn returns the terms by which blanked texts are compared. All negators are one term.
func stemsIn(text string) (stems []string) {
	for _, word := range plainWords(text) {
		stems = append(stems, english.Stem(either(among(negators, word), "not", word)))
	}
	return stems
}

// oneText is the signature of a meaning with one text capture, which every wording has.
const oneText = "one text"

// A profile is what a meaning's wordings have in common.
type profile struct {
	*meaning
	captures, texts                 []capture
	always, required                map[string]bool // the captures that every wording's pattern has; those of them that are text
	signature                       string          // the same for meanings that take the same spans
	stems                           map[string]bool
	forbidding, permitting          int
	asks, supposes, reports, denies bool
	direction                       float64
	stances                         [stanceCount]float64
}

func newProfile(m *meaning, blanked []string) *profile {
	p := &profile{meaning: m, direction: m.direction(), captures: m.captures(), always: map[string]bool{}, required: map[string]bool{}, stems: map[string]bool{}}
	for _, c := range p.captures {
		p.always[c.name] = !slices.ContainsFunc(m.wordings, func(w wording) bool { _, has := w.phrase.capture(c.name); return !has })
		if c.number {
			continue
		}
		p.texts = append(p.texts, c)
		p.signature += fmt.Sprint(c.name, p.always[c.name], " ")
		if p.always[c.name] {
			p.required[c.name] = true
		}
	}
	if len(p.texts) == 1 && len(p.required) == 1 {
		p.signature = oneText
	}
	for i, text := range blanked {
		c := cuesOf(sentence{text, m.wordings[i].tidy.marked})
		for _, stem := range c.content {
			p.stems[stem] = true
		}
		p.forbidding += int(indicator(c.forbids))
		p.permitting += int(indicator(c.permits))
		// What a program only maps may be a request, which people also put as a question.
		p.asks = p.asks || c.asks || !m.wordings[i].phrase.acts() && m.wordings[i].moods()&asking != 0
		p.supposes, p.reports, p.denies = p.supposes || c.supposes, p.reports || c.reports, p.denies || c.denies
	}
	return p
}
