package check

import (
	"slices"
	"strings"

	"continuum/adapters/internal/input"
	"continuum/lang/eval"
	"continuum/lang/ir"
	"continuum/lang/program"
	"continuum/resolver"
)

// A router says which entities a document is offered to. Goroutines may share it.
type router struct {
	named    bool              // the user chose the entity
	byGlob   []*program.Entity // those with an "in", in the order of Sources.Globs
	anywhere []*program.Entity // those with no "in" that take bare documents
	piped    []*program.Entity // those that take a bare document which has no file name
	joined   []*program.Entity // those with an "in" that a join reads; their globs come after those of byGlob
	enforced int
	// joinsAnywhere says that a join reads an entity with no "in".
	joinsAnywhere bool
}

// newRouter leaves out the entities that nothing is enforced on, and with a name, all others.
func newRouter(policy *program.Program, name string) *router {
	r := &router{named: name != ""}
	for _, entity := range policy.Entities {
		if entity.Joined && entity.In != "" {
			r.joined = append(r.joined, entity)
		}
		r.joinsAnywhere = r.joinsAnywhere || entity.Joined && entity.In == ""
		if r.named && entity.Name != name && ir.LocalName(entity.Name) != name || !r.named && len(entity.Constraints) == 0 {
			continue
		}
		r.enforced++
		if r.named || entity.When != nil {
			r.piped = append(r.piped, entity)
		}
		if entity.In != "" {
			r.byGlob = append(r.byGlob, entity)
		} else if r.named || entity.When != nil {
			r.anywhere = append(r.anywhere, entity)
		}
	}
	return r
}

// choose tells the sources which files the policy is about.
func (r *router) choose(sources input.Sources) input.Sources {
	for _, entity := range slices.Concat(r.byGlob, r.joined) {
		sources.Globs = append(sources.Globs, entity.In)
	}
	sources.Matched = make([]bool, len(sources.Globs))
	sources.OnlyGlobs = r.enforced > 0 && len(r.byGlob) == r.enforced && !r.joinsAnywhere
	sources.AlwaysNamed, sources.NoEmptyFiles = r.named, true
	sources.AnyText = slices.ContainsFunc(slices.Concat(r.byGlob, r.anywhere, r.joined), readsLines)
	return sources
}

// An offer is a document, and the entities that may take it.
type offer struct {
	*input.Document
	entities []*program.Entity // nil if that is left to the resolver
	// wrapper marks a List whose items follow, so that it is no gap if nothing takes it.
	wrapper bool
	source  resolver.Source // set only if the policy has joins
}

// each calls visit for each offer, or else with its problem.
func (r *router) each(documents input.Documents, visit func(offer, *input.Problem)) {
	var source *input.Source
	var entities []*program.Entity
	for document, problem := range documents {
		if problem != nil {
			visit(offer{}, problem)
			continue
		}
		if document.Source != source {
			source, entities = document.Source, r.entitiesOf(document.Source)
		}
		// Read as lines, a file of another format would pass on its fields' defaults.
		if source.Format == input.Lines && slices.ContainsFunc(entities, func(e *program.Entity) bool { return e.When == nil && !readsLines(e) }) {
			visit(offer{}, &input.Problem{File: document.File, Err: input.ErrUnknownFormat})
			continue
		}
		if len(r.byGlob) == 0 && document.IsOneObject() {
			visit(offer{Document: document}, nil)
			continue
		}
		r.open(document, entities, len(r.byGlob) == 0, visit)
	}
}

func (r *router) entitiesOf(source *input.Source) []*program.Entity {
	if r.named && !r.isOnlyJoined(source) || source.IsPipe() {
		return r.piped
	}
	entities := []*program.Entity{}
	for _, i := range source.Globs {
		if i < len(r.byGlob) {
			entities = append(entities, r.byGlob[i])
		}
	}
	if source.Named {
		entities = append(entities, r.anywhere...)
	}
	return entities
}

// joinedBy returns the entities that joins read, and whose globs match a file.
func (r *router) joinedBy(source *input.Source) (entities []*program.Entity) {
	for _, i := range source.Globs {
		if i >= len(r.byGlob) {
			entities = append(entities, r.joined[i-len(r.byGlob)])
		}
	}
	return entities
}

// isOnlyJoined reports whether a file is read for joins, and for no rule of its own.
func (r *router) isOnlyJoined(source *input.Source) bool {
	return len(source.Globs) > 0 && source.Globs[0] >= len(r.byGlob) && (!source.Named || len(r.anywhere) == 0)
}

// open offers a List whole to the entities that are about lists, and item by item
// to the rest. all says that entities are those that the resolver would choose.
func (r *router) open(document *input.Document, entities []*program.Entity, all bool, visit func(offer, *input.Problem)) {
	whole := offer{Document: document}
	if !all && !r.named && (entities != nil || !document.IsPipe()) {
		whole.entities = entities
	}
	if len(document.JSON) > 0 && document.JSON[0] == '[' && !r.named && !document.IsPipe() && len(entities) > 0 && !slices.ContainsFunc(entities, mayTakeList) {
		r.openList(document, entities, all, visit)
		return
	}
	items := document.Items()
	if items == nil {
		visit(whole, nil)
		return
	}
	kind := document.Kind()
	var ofList []*program.Entity
	ofItems := []*program.Entity{}
	for _, entity := range entities {
		aboutLists := !strings.HasSuffix(kind, "List") || reads(entity, "items") || entity.When != nil && slices.Contains(entity.When.Texts(), kind)
		if aboutLists {
			ofList = append(ofList, entity)
		}
		if !aboutLists || entity.When != nil && !r.named {
			ofItems = append(ofItems, entity)
		}
	}
	if len(ofItems) == 0 && (len(entities) > 0 || r.joined == nil && !r.joinsAnywhere) {
		visit(whole, nil)
		return
	}
	if ofList != nil {
		visit(offer{Document: document, entities: ofList, wrapper: true}, nil)
	}
	for item := range items {
		r.open(item, ofItems, all && len(ofItems) == len(entities), visit)
	}
}

// openList is for a file that is a list, such as a patch or a playbook, when every
// entity is about objects. The objects in it may be theirs.
func (r *router) openList(document *input.Document, entities []*program.Entity, all bool, visit func(offer, *input.Problem)) {
	elements := document.Elements()
	if elements == nil {
		visit(offer{Document: document, entities: []*program.Entity{}}, nil)
		return
	}
	for element := range elements {
		r.open(element, entities, all, visit)
	}
}

// mayTakeList is true of an entity with no "when", which must refuse a list that it cannot read.
func mayTakeList(entity *program.Entity) bool {
	return entity.When == nil || slices.ContainsFunc(entity.Fields, func(field *eval.Field) bool {
		isObject := field.Type.Kind == ir.MapType || field.Type.Kind == ir.RecordType && field.Type.Arms == nil
		return field.IsWhole() && !isObject || eval.Position(field.Path[0]) >= 0
	})
}

func readsLines(entity *program.Entity) bool { return reads(entity, "lines") }

// reads reports whether an entity has a field under a key of the document, or one that is all of it.
func reads(entity *program.Entity, key string) bool {
	return slices.ContainsFunc(entity.Fields, func(field *eval.Field) bool {
		if !field.IsWhole() {
			return field.Path[0] == key
		}
		return field.Record == nil || reads(&program.Entity{Entity: field.Record}, key)
	})
}
