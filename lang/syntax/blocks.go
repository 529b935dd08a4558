package syntax

import (
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Building the parser of the whole grammar is most of a cold start. So each kind of
// block has a parser of its own, built on first use, and the whole one only places errors.
var (
	blockParser      = sync.OnceValue(build[Block])
	typeParser       = sync.OnceValue(build[Type])
	useParser        = sync.OnceValue(build[Use])
	domainParser     = sync.OnceValue(build[Domain])
	functionParser   = sync.OnceValue(build[Function])
	constParser      = sync.OnceValue(build[Const])
	entityParser     = sync.OnceValue(build[Entity])
	constraintParser = sync.OnceValue(build[Constraint])
	mapParser        = sync.OnceValue(build[Map])
	enforceParser    = sync.OnceValue(build[Enforce])
	privateParser    = sync.OnceValue(build[Private])
	arbiterParser    = sync.OnceValue(build[Arbiter])
	registryParser   = sync.OnceValue(build[Registry])
	testParser       = sync.OnceValue(build[Test])
)

func build[T any]() *participle.Parser[T] {
	return participle.MustBuild[T](participle.Lexer(vocabulary{}))
}

// parseBlock returns the block, or the index of the word that does not fit.
func parseBlock(words []lexer.Token) (*Block, int) {
	var block Block
	switch body := words[1:]; words[0].Value {
	case "use":
		block.Use, _ = parse(useParser(), body)
	case "domain":
		block.Domain, _ = parse(domainParser(), body)
	case "fn":
		block.Function, _ = parse(functionParser(), body)
	case "const":
		block.Const, _ = parse(constParser(), body)
	case "entity":
		block.Entity, _ = parse(entityParser(), body)
	case "constraint":
		block.Constraint, _ = parse(constraintParser(), body)
	case "map":
		block.Map, _ = parse(mapParser(), body)
	case "enforce":
		block.Enforce, _ = parse(enforceParser(), words)
	case "private":
		block.Private, _ = parse(privateParser(), words)
	case "arbiter":
		block.Arbiter, _ = parse(arbiterParser(), body)
	case "registry":
		block.Registry, _ = parse(registryParser(), body)
	case "test":
		block.Test, _ = parse(testParser(), body)
	}
	if block == (Block{}) {
		return parse(blockParser(), words)
	}
	return &block, -1
}
