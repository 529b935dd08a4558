package rift

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file makes the sentences that a tagger is fitted on: a program's wordings,
// with values in their captures and with the words that people put around them.

// Each list has "|" between its entries.
const (
	properValues = "Marta|Tom|Priya|Zephyr|Oakridge|Lumen|Mr. Okafor|Aunt Bea|Blue Harbour|Project North Star|Acme Corp|Jean-Luc|Berlin|New South Wales|Kim Lee|" +
		"The Long Way Home|Songs for a Rainy Day|Night of the Iron Wolf|Red Dust|Don Alvarez|Electric Summer Hits|A Tale of Two Rivers|Ohio|Lake Verna"
	commonValues = "nadir|jules|quartz|walnuts|coffee|football|religion|insurance|taxis|invoices|plastic|red meat|video games|sparkling water|online ads|" +
		"my sister|my old job|my weight|our landlord|my knee surgery|my brother's wedding|our summer holiday plans|the election|the garage|the bank|the accident|" +
		"the billing service|the mobile app rewrite|the quarterly sales report|the upstairs bathroom|the logs directory|the new marketing campaign|the school board|" +
		"the cost of living|salt and pepper|cats or dogs|rent and utility bills|Anna and Luis|the Q2 launch|the Henderson account|notes.md|src/core|/etc/hosts|" +
		"db/schema.sql|.env|prod-eu-1|v2|work|money|the car|mum|shoes|the team"
	numberValues = "3|5|12|40|75|200|$30|$1,500|ten|fifty|two hundred|25 dollars"
	leadIns      = "please|ok|ok so|hey,|from now on|actually,|just|could you|can you|I think|by the way,|also|I'd like you to|remember,|for now,|yes,|honestly|make sure you|I've decided|note that|one more thing:"
	tails        = "please|for now|from now on|thanks|, thanks|again|anymore|today|this week|at all|ever|, ok|going forward|instead|for a while|at the moment|right now|if you can|for me|this time|already|any longer|as of today|under any circumstances|until I say so"
	// commonWordings show where names stand in sentences that no program lists.
	commonWordings = "don't use [x]|you can use [x] again|I'm fed up with [x]|[x] is fine now|[x] is not allowed|keep [x] out of it|put [x] away|no more [x]|" +
		"we have dropped [x]|let's start on [x]|I'd rather you avoided [x]|[x] should be left alone|stop sending anything to [x]|I want [x] turned off|" +
		"it's okay to look at [x]|never say a word about [x]|[x] has been cancelled|go back to using [x]|treat [x] as urgent|I no longer need [x]|steer clear of [x]|" +
		"switch [x] on|[x] can wait|nothing with [x] in it|you are allowed to open [x]|I prefer [x]|quit asking me about [x]|consider [x] approved|[x] needs my permission|" +
		"don't change or remove anything in [x]|bring [x] back|enable [x]|I'm giving up on [x]|[x] gets priority|hold off on [x]|skip [x]"
)

const (
	variedShare   = 0.7 // of the samples that are replaced by another value
	alikeShare    = 0.8 // of those that are replaced by one that is like them
	shuffledShare = 0.4 // of the wordings with many captures whose order is changed
	mostAlike     = 6
	leastCosine   = 0.35
)

// An example is a sentence whose captures are marked.
type example struct {
	words []string
	spans []markedSpan
}

type markedSpan struct {
	capture
	from, to int // words
}

func (e *example) add(text string) {
	for _, t := range tokensOf(text) {
		e.words = append(e.words, t.text)
	}
}

// examplesOf is the same on every run, for one program.
func examplesOf(model Embedder, meanings []*meaning) (examples []example, err error) {
	const fewest, most, perWording = 250, 600, 5
	var own []*pattern
	samples := map[string][]string{}
	for _, m := range meanings {
		for _, w := range m.wordings {
			if len(w.captures) > 0 {
				own = append(own, w.pattern)
			}
			for _, c := range w.captures {
				if c.sample != "" {
					samples[c.name] = append(samples[c.name], c.sample)
				}
			}
		}
	}
	f := filler{Rand: rand.New(rand.NewPCG(1, 1)), samples: samples}
	all := slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(samples))...)))
	if f.alike, err = likeSamples(model, all[:min(len(all), most)]); err != nil {
		return nil, err
	}
	f.Shuffle(len(own), func(i, j int) { own[i], own[j] = own[j], own[i] })
	for i := range min(most, max(fewest, perWording*len(own))) {
		examples = append(examples, f.fill(own[i%len(own)]))
	}
	if len(samples) < 2 {
		for written := range strings.SplitSeq(commonWordings, "|") {
			common, _ := newPattern(written)
			for range perWording {
				examples = append(examples, f.fill(common))
			}
		}
	}
	return examples, nil
}

type filler struct {
	*rand.Rand
	samples map[string][]string // by capture
	alike   map[string][]string // by sample
}

func (f filler) pick(list string) string {
	entries := strings.Split(list, "|")
	return entries[f.IntN(len(entries))]
}

func (f filler) fill(p *pattern) (e example) {
	literals, _, _ := split(p.tidy.text)
	if f.IntN(4) == 0 {
		e.add(f.pick(leadIns))
	}
	// With many captures, some are left out or moved, so that none is known only by its neighbours.
	order := make([]int, len(p.captures))
	for i := range order {
		order[i] = i
	}
	if n := len(order); n > 2 && f.Float64() < shuffledShare {
		f.Shuffle(n-1, func(i, j int) { order[i+1], order[j+1] = order[j+1], order[i+1] })
		order = order[:2+f.IntN(n-1)]
	}
	for _, i := range order {
		c := p.captures[i]
		e.add(literals[i])
		from := len(e.words)
		e.add(f.value(c))
		e.spans = append(e.spans, markedSpan{c, from, len(e.words)})
	}
	e.add(literals[len(p.captures)])
	if f.IntN(3) == 0 {
		e.add(f.pick(either(len(f.samples) < 2, tails, "please|thanks|for me"))) // "today" may be a value
	}
	switch f.IntN(4) {
	case 0:
		for i, word := range e.words {
			e.words[i] = strings.ToLower(word)
		}
	case 1:
		if c := e.words[0][0]; c >= 'a' && c <= 'z' {
			e.words[0] = strings.ToUpper(e.words[0][:1]) + e.words[0][1:]
		}
	}
	return e
}

// value draws from a capture's samples, and from values of their kind.
func (f filler) value(c capture) string {
	samples := f.samples[c.name]
	switch {
	case c.number:
		return f.pick(numberValues)
	case len(samples) == 0 && f.IntN(3) == 0:
		return f.pick(properValues)
	case len(samples) == 0:
		return f.pick(commonValues)
	}
	sample := samples[f.IntN(len(samples))]
	_, isNumber := readNumber(sample)
	switch {
	case f.Float64() > variedShare:
	case isNumber:
		return f.pick("0|1|2|3|4|5|6|8|10|one|two|three|four|five|six|seven|nine")
	case len(f.alike[sample]) > 0 && f.Float64() < alikeShare:
		return f.alike[sample][f.IntN(len(f.alike[sample]))]
	case sample != fold(sample) && sample != strings.ToUpper(sample):
		return f.pick(properValues)
	case len(f.samples) < 2 && !slices.Contains(samples[1:], samples[0]):
		return f.pick(commonValues)
	}
	return sample
}

// kindsOfValue has things that captures often take. A sample is varied with those that the model finds most like it.
const kindsOfValue = "today|tomorrow|tonight|next week|in two hours|in 20 minutes|in 3 days|at noon|7 pm|six am|10:30|this evening|next Friday|March 3rd|on the ninth of June|" +
	"Oct. 14, 2031|12/5/2029|one year from now|five weeks from now|next autumn|breakfast|midnight|now|Christmas Eve|" +
	"Texas|Oregon|Vermont|North Dakota|Georgia|Alaska|New Mexico|Ontario|Bavaria|CA|NY|TX|WA|FL|OH|MN|AZ|" +
	"France|Kenya|Peru|Japan|Norway|Sri Lanka|the Netherlands|Costa Rica|Fiji|Morocco|Ukraine|Papua New Guinea|" +
	"Leeds|Osaka|Springfield|Port Ellis|Millbrook|East Harwick|Fort Dodge|Santa Rosa|Greenville|Kelso|Glen Arbor|Tarnow|Redwood National Park|Pine Creek State Forest|" +
	"Maria Santos|John Whitaker|Li Wei|Bob Marley|Aretha Franklin|Dmitri Volkov|Sara|Kofi Mensah|Billy Ray Turner|Yuki Tanaka|me and my sister|my friends and I|" +
	"The Long Way Home|Songs for a Rainy Day|Night of the Iron Wolf|Red Dust|Electric Summer Hits|A Tale of Two Rivers|Love Me Tomorrow|The History of Salt|Morning Chill|Indie Mix 2020|" +
	"jazz|rock|hip hop|classical|folk|pizza|sushi|noodles|steak|Italian|Thai|Mexican|vegan|cafe|bar|pub|diner|bakery|hotel|cinema|theatre|parking|wifi|pool|" +
	"song|album|track|tune|artist|playlist|book|novel|essay|series|film|movie|movies|show|game|picture|painting|soundtrack|trailer|schedule|times|" +
	"rain|snow|fog|wind|storm|sunny|cloudy|hot|cold|warm|chilly|freezing|nearby|close by|far|closest|nearest|in the area|here|current location|" +
	"best|top|popular|newest|latest|cheapest|highly rated|this|current|next|previous|last|my|our|stars|points|1985|2012|the sixties|nineties|" +
	"Spotify|YouTube|Netflix|Google|iTunes|Slack|email|red|blue|small|large|English|Spanish|kitchen|bedroom|office"

// likeSamples returns, for each sample, the values that are most like it.
func likeSamples(model Embedder, samples []string) (map[string][]string, error) {
	alike := map[string][]string{}
	if len(samples) == 0 {
		return alike, nil
	}
	values := strings.Split(kindsOfValue, "|")
	vectors, err := model.EmbedWordings(slices.Concat(values, samples))
	if err != nil {
		return nil, err
	}
	for i, sample := range samples {
		cosines := map[string]float32{}
		for j, value := range values {
			cosines[value] = dot(vectors[j], vectors[len(values)+i])
		}
		ranked := slices.SortedStableFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(cosines[b], cosines[a]) })
		alike[sample] = slices.DeleteFunc(ranked[:mostAlike], func(value string) bool {
			return cosines[value] < leastCosine || slices.Contains(samples, value)
		})
	}
	return alike, nil
}
