package formats

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/tmccombs/hcl2json/convert"
	"github.com/zclconf/go-cty/cty"

	"continuum/adapters/internal/input"
	"continuum/lang/diag"
)

// readHCL reads HCL 2, as Terraform writes it. Nothing is evaluated: an expression
// becomes the text "${…}". Blocks are lists, under their type and labels.
func readHCL(text []byte) (*input.Converted, error) {
	if err := screenHCL(text); err != nil {
		return nil, err
	}
	file, problems := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
	for _, problem := range problems {
		if problem.Severity != hcl.DiagError {
			continue
		}
		var at diag.Position
		if problem.Subject != nil {
			at = hclPosition(*problem.Subject)
		}
		return nil, errorAt(at, "bad HCL: %s. %s", problem.Summary, strings.Join(strings.Fields(problem.Detail), " "))
	}
	body := file.Body.(*hclsyntax.Body)
	if err := refuseHidden(body); err != nil {
		return nil, err
	}
	converted, err := convert.File(file, convert.Options{})
	if err != nil {
		return nil, errorAt(diag.Position{}, "bad HCL: %v", err)
	}
	return withPlaces(converted, func() places {
		found := places{}
		placeBody(found, nil, body)
		return found
	}), nil
}

func hclPosition(r hcl.Range) diag.Position {
	return diag.Position{Line: r.Start.Line, Column: r.Start.Column}
}

// screenHCL refuses what would exhaust the parser's stack, or the converter's memory.
func screenHCL(text []byte) error {
	const maxExponentLength = len("e+999")
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos) // the parser reports the same faults
	// Each open bracket counts, and so does each operator of an unfinished expression.
	var outer []int
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			outer = append(outer, depth)
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if last := len(outer) - 1; last >= 0 {
				depth, outer = outer[last], outer[:last]
			}
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion:
			depth++
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			depth = 0
			if last := len(outer) - 1; last >= 0 {
				depth = outer[last] + 1
			}
		case hclsyntax.TokenNumberLit:
			if at := bytes.IndexAny(token.Bytes, "eE"); at >= 0 && len(token.Bytes)-at > maxExponentLength {
				return errorAt(hclPosition(token.Range), "this number's exponent is too large")
			}
		default:
		}
		if depth > maxNesting {
			return errorAt(hclPosition(token.Range), "the HCL is nested deeper than the limit of %d", maxNesting)
		}
	}
	return nil
}

// refuseHidden finds a block that the converter would drop, for an argument of the same name.
func refuseHidden(body *hclsyntax.Body) error {
	for _, block := range body.Blocks {
		if body.Attributes[block.Type] != nil {
			return errorAt(hclPosition(block.TypeRange), "%q is both an argument and a block, so one would hide the other", block.Type)
		}
		if err := refuseHidden(block.Body); err != nil {
			return err
		}
	}
	return nil
}

func placeBody(found places, path pathKey, body *hclsyntax.Body) {
	for name, attribute := range body.Attributes {
		placeExpression(found, path.with(name), attribute.Expr)
	}
	counts := map[string]int{}
	for _, block := range body.Blocks {
		at, inner := hclPosition(block.TypeRange), path.with(block.Type)
		found.setFirst(inner, at)
		for _, label := range block.Labels {
			inner = inner.with(label)
			found.setFirst(inner, at)
		}
		element := inner.with(strconv.Itoa(counts[inner.join()]))
		counts[inner.join()]++
		found.set(element, at)
		placeBody(found, element, block.Body)
	}
}

func placeExpression(found places, path pathKey, expression hclsyntax.Expression) {
	found.set(path, hclPosition(expression.Range()))
	switch e := expression.(type) {
	case *hclsyntax.TupleConsExpr:
		for i, element := range e.Exprs {
			placeExpression(found, path.with(strconv.Itoa(i)), element)
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if key, problems := item.KeyExpr.Value(nil); !problems.HasErrors() && key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
				placeExpression(found, path.with(key.AsString()), item.ValueExpr)
			}
		}
	}
}
