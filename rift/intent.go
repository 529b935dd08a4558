package rift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"continuum/lang/english"
	"continuum/lang/plain"
	pi "continuum/lang/syntax"
	"continuum/rift/syntax"
)

// priorities are those of an intent, lowest first.
var priorities = [...]string{"medium", "high", "critical"}

// A draft is an intent, with the items of its block in one place.
type draft struct {
	*intent
	syntax.IntentItem
	nameToken lexer.Token
}

func (v *validator) addIntents(blocks []*syntax.Intent) {
	if len(blocks) > MaxIntents {
		v.errorf(blocks[MaxIntents].Name, "the program is over the limit of %d intents", MaxIntents)
		return
	}
	var drafts []*draft
	for _, block := range blocks {
		if d := v.draft(block); v.setTrigger(d) {
			v.setEffects(d)
			v.setGuards(d)
			drafts, v.intents = append(drafts, d), append(v.intents, d.intent)
		}
	}
	// An intent may name one that comes after it.
	for _, d := range drafts {
		v.setUntil(d)
		v.setReleases(d)
		v.addExamples(d)
	}
}

func (v *validator) draft(block *syntax.Intent) *draft {
	d := &draft{intent: &intent{name: block.Name.Value, at: v.file.Span(block.Name), priority: priorities[0]}, nameToken: block.Name}
	v.pascalCase(block.Name, "an intent")
	if v.intentNamed[d.name] != nil {
		v.errorf(block.Name, "there is already an intent named %s", plain.Shorten(d.name)).WithFix("rename one")
	}
	v.intentNamed[d.name] = d.intent
	seen := map[string]bool{}
	for _, item := range block.Items {
		v.once(seen, v.file.Keyword(item.Pos))
		d.IntentItem = syntax.IntentItem{
			When: cmp.Or(d.When, item.When), Treat: cmp.Or(d.Treat, item.Treat), Requires: cmp.Or(d.Requires, item.Requires),
			Forbids: cmp.Or(d.Forbids, item.Forbids), Until: cmp.Or(d.Until, item.Until), Enforce: cmp.Or(d.Enforce, item.Enforce),
			Releases: cmp.Or(d.Releases, item.Releases), Priority: cmp.Or(d.Priority, item.Priority),
			Generates: cmp.Or(d.Generates, item.Generates), Examples: append(d.Examples, item.Examples...),
			Counters: append(d.Counters, item.Counters...), ByMeaning: d.ByMeaning || item.ByMeaning,
		}
	}
	if d.Priority != nil {
		d.priority = d.Priority.Value
		if !slices.Contains(priorities[:], d.priority) {
			v.errorf(*d.Priority, "%s is not the priority of an intent", plain.Quoted(d.priority)).WithFix("write " + english.Choices(priorities[:]))
		}
	}
	return d
}

func (v *validator) pascalCase(name lexer.Token, what string) {
	if text := name.Value; text[0] < 'A' || text[0] > 'Z' || strings.Contains(text, "_") {
		v.errorf(name, "the name of %s is in PascalCase", what).WithFix("write " + cmp.Or(plain.Shorten(pascalCase(text)), "Name"))
	}
}

func (v *validator) setTrigger(d *draft) bool {
	if d.When == nil {
		v.errorf(d.nameToken, "the intent %s does not say when it is declared", plain.Shorten(d.name)).WithFix("add " + syntax.Form("intent", "when"))
		return false
	}
	p := v.pattern(*d.When)
	if p == nil {
		return false
	}
	d.trigger = v.phrase(p, *d.When)
	d.trigger.intents = append(d.trigger.intents, d.intent)
	if d.trigger.meaning == nil {
		v.mean(d.trigger, &meaning{value: d.name})
	}
	return true
}

// captured returns the trigger's capture of that name, or reports that it has none.
func (v *validator) captured(d *draft, name string, at lexer.Token) (capture, bool) {
	c, found := d.trigger.capture(strings.ToLower(name))
	if !found {
		var names []string
		for _, known := range d.trigger.captures {
			names = append(names, known.name)
		}
		v.errorf(at, "%s does not capture [%s]", plain.Quoted(d.trigger.written), plain.Shorten(name)).
			WithFix(cmp.Or(v.diags.DidYouMean(name, slices.Values(names)), "use a capture of the pattern that the intent is declared by"))
	}
	return c, found
}

// naming is captured, for a capture that must be a name.
func (v *validator) naming(d *draft, at lexer.Token) string {
	c, _ := v.captured(d, at.Value, at)
	if c.number {
		v.errorf(at, "[%s] is a number, and this needs a name", c.name)
	}
	return c.name
}

func (v *validator) setEffects(d *draft) {
	switch {
	case d.Treat != nil && d.Requires != nil:
		v.errorf(d.Requires.Entity, "requires stands in place of treat").WithFix("keep one, or write two intents with one pattern")
	case d.Treat != nil:
		v.setTreat(d)
	case d.Requires != nil:
		v.setRequires(d)
	case d.Forbids == nil && d.Releases == nil:
		v.errorf(d.nameToken, "the intent %s has no treat, so nothing would be enforced", plain.Shorten(d.name)).
			WithFix("add " + syntax.Form("intent", "treat") + ", or requires, forbids or releases")
	}
	if d.Forbids != nil {
		d.forbids, d.byMeaning = v.naming(d, *d.Forbids), d.ByMeaning
		d.trigger.subject = cmp.Or(d.trigger.subject, d.forbids)
	}
	if d.Enforce == nil {
		return
	}
	d.enforce = pi.Unquote(d.Enforce.Value)
	_, captures, err := split(d.enforce)
	if err != nil {
		v.errorf(*d.Enforce, "%v", err).WithFix(`"[[" and "]]" are brackets`)
	}
	for _, c := range captures {
		v.captured(d, c.name, *d.Enforce)
	}
	if d.Forbids == nil && d.Requires == nil {
		v.diags.Warnf("not-measured", v.file.Span(*d.Enforce), "nothing measures this text: it is only the message of a violation").
			WithFix("to check replies, add forbids: mentioning [" + cmp.Or(d.trigger.subject, "project") + "]")
	}
}

func (v *validator) setTreat(d *draft) {
	m := d.trigger.meaning
	text, _ := v.literal(d.Treat.Value)
	if d.Treat.Capture != nil {
		d.trigger.subject = v.naming(d, *d.Treat.Capture)
	}
	switch {
	case m.field == nil && v.whole:
		v.errorf(*d.When, "no map has this pattern, so nothing says which field is to be %s", plain.Quoted(text)).
			WithFix(fmt.Sprintf("add map %s -> %s.state: %s", plain.Shorten(d.When.Value), cmp.Or(d.trigger.subject, "entity"), plain.Shorten(d.Treat.Value.Value)))
	case m.field == nil:
	case m.value != text:
		v.errorf(d.Treat.Value, "the map of this pattern gives %s, not %s", plain.Quoted(m.value), plain.Quoted(text)).WithFix("make the two agree")
	case d.Treat.Entity != nil && (pascalCase(d.Treat.Entity.Value) != m.field.entity.name || d.trigger.subject != ""):
		v.errorf(*d.Treat.Entity, "the map of this pattern is about %s", m.target()).
			WithFix("write treat: " + either(d.trigger.subject == "", snakeCase(m.field.entity.name), bracketed(d.trigger.subject)) + " as " + plain.Shorten(d.Treat.Value.Value))
	default:
		d.treats = true
	}
}

func (v *validator) setRequires(d *draft) {
	item := d.Requires
	r, typ, operand := &requirement{op: either(item.Not, "not ", "") + item.Op.Value}, "text", cmp.Or(item.Capture, item.Value)
	if item.Capture == nil {
		r.literal, typ = v.literal(*operand)
	} else if c, found := v.captured(d, operand.Value, *operand); !found {
		return
	} else {
		r.capture = c.name
		if c.number {
			typ = "number"
		}
	}
	switch byWords := isWordOperator(r.op); {
	case item.Not && !byWords:
		v.errorf(item.Op, "not goes only before contains or under").WithFix("write the opposite comparison")
	case typ != "text" && (byWords || item.List):
		v.errorf(item.Op, "contains, under and lists are for text, and this is %s", typ)
	case typ != "number" && !byWords && r.op != "==" && r.op != "!=":
		v.errorf(item.Op, "%s compares numbers, and this is %s", r.op, typ).WithFix("capture a number as [" + cmp.Or(r.capture, "limit") + ": number]")
	}
	known := v.fieldNamed[[2]string{pascalCase(item.Entity.Value), item.Field.Value}] != nil
	r.field, d.requires = v.field(item.Entity, item.Field, typ, *operand), r
	if known && r.field.list != item.List {
		v.errorf(item.Field, "%s is a list in one place, and one value in another", r.field.target).WithFix("write [] after it everywhere, or nowhere")
	}
	r.field.list = item.List
	r.subject = d.trigger.named(r.field.entity)
	if r.subject == r.capture {
		r.subject = ""
	}
	if r.subject != "" {
		r.field.entity.keyed, d.trigger.subject = true, cmp.Or(d.trigger.subject, r.subject)
	}
	for _, c := range d.trigger.captures {
		if c.name != r.capture && c.name != r.subject && d.Forbids == nil {
			v.diags.Warnf("not-measured", v.file.Span(*d.When), "nothing measures [%s]: the requirement holds for every %s", c.name, r.field.entity.name).
				WithFix("to name one, capture it as [" + snakeCase(r.field.entity.name) + "]")
		}
	}
}

func (v *validator) setGuards(d *draft) {
	name, at := d.name+"Guard", d.at
	if d.Generates != nil {
		v.pascalCase(*d.Generates, "a constraint")
		name, at = d.Generates.Value, v.file.Span(*d.Generates)
	}
	add := func(kind guardKind, e *entity) {
		g := &guard{kind: kind, name: name + either(len(d.guards) > 0, "Mention", ""), at: at, intent: d.intent, entity: e}
		v.claimGuard(g.name, at)
		d.guards, e.guards = append(d.guards, g), append(e.guards, g)
	}
	if d.treats {
		add(stateGuard, d.trigger.meaning.field.entity)
	} else if d.requires != nil {
		add(requirementGuard, d.requires.field.entity)
	}
	if d.forbids != "" {
		at := v.file.Span(*d.Forbids)
		reply := v.entity(replyEntity, at)
		for _, name := range []string{responseField, promptField} {
			if f := v.fieldOf(reply, name, "text", at); f.typ != "text" || f.list {
				v.diags.Errorf(f.at, "%s is the text that forbids reads, and here it is %s", f.target, either(f.list, "a list", f.typ))
			}
		}
		add(mentionGuard, reply)
	}
	if d.Generates != nil && d.Treat == nil && d.Requires == nil && d.Forbids == nil && d.Releases != nil {
		v.errorf(*d.Generates, "an intent that only releases generates no constraint").WithFix("remove this, or add " + syntax.Form("intent", "treat"))
	}
}

func (v *validator) setUntil(d *draft) {
	if d.Until == nil {
		return
	}
	if d.Until.Type == pi.Ident {
		d.condition = d.Until.Value
		if d.condition != strings.ToLower(d.condition) {
			v.errorf(*d.Until, "a condition is in snake_case").WithFix("write " + plain.Shorten(snakeCase(d.condition)))
		}
		return
	}
	p := v.pattern(*d.Until)
	if p == nil {
		return
	}
	for _, c := range p.captures {
		v.captured(d, c.name, *d.Until)
	}
	d.until = v.phrase(p, *d.Until)
	if d.until == d.trigger {
		v.errorf(*d.Until, "these are the words that declare the intent, so they cannot end it")
	}
	d.until.ends = append(d.until.ends, d.intent)
	if d.until.meaning == nil {
		v.mean(d.until, &meaning{value: d.name, ends: true})
		d.until.subject = p.firstText()
	}
}

func (v *validator) setReleases(d *draft) {
	if d.Releases == nil {
		return
	}
	name := d.Releases.Intent
	d.releases = v.intentNamed[name.Value]
	switch {
	case d.releases == nil && v.whole:
		v.errorf(name, "there is no intent named %s", plain.Shorten(name.Value)).WithFix(v.didYouMeanIntent(name.Value))
	case d.releases == nil || d.releases.trigger == nil:
	case d.releases == d.intent:
		v.errorf(name, "an intent cannot release itself")
	case d.Releases.Capture != nil:
		d.releaseFor = v.naming(d, *d.Releases.Capture)
		d.trigger.subject = cmp.Or(d.trigger.subject, d.releaseFor)
		if d.releaseFor != "" && d.releases.counterpart(d.releaseFor) == "" {
			v.errorf(*d.Releases.Capture, "%s is about no one thing, so it cannot be released for one", name.Value).WithFix("write releases: " + name.Value)
		}
	case d.trigger.firstText() != "" && d.releases.trigger.firstText() != "":
		v.diags.Warnf("releases-all", v.file.Span(name), "this releases every declaration of %s, whatever is named", name.Value).
			WithFix("write releases: " + name.Value + " for " + bracketed(d.trigger.firstText()))
	}
	if d.releases != nil {
		d.releases.releasedBy = cmp.Or(d.releases.releasedBy, d.intent)
	}
}

// counterpart returns the intent's capture that another's "for [name]" is compared with.
func (i *intent) counterpart(name string) string {
	if _, has := i.trigger.capture(name); has {
		return name
	}
	return cmp.Or(i.trigger.subject, i.trigger.firstText())
}

func (v *validator) addExamples(d *draft) {
	for _, example := range d.Counters {
		if p := v.pattern(example.Text); p != nil {
			d.trigger.meaning.counters = append(d.trigger.meaning.counters, p)
		}
	}
	for _, example := range d.Examples {
		p := v.pattern(example.Text)
		if p == nil {
			continue
		}
		for i, c := range p.captures {
			own, _ := v.captured(d, c.name, example.Text)
			p.captures[i].number = own.number
		}
		d.examples = append(d.examples, p)
		d.trigger.meaning.wordings = append(d.trigger.meaning.wordings, wording{p, d.trigger})
	}
}
