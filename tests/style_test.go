package tests

import (
	"go/ast"
	"go/token"
	"testing"
)

// hidesAnEffect reports whether the first statement of an if or a switch does more than name what the condition tests.
func hidesAnEffect(first ast.Stmt, condition ast.Expr) bool {
	assignment, isAssignment := first.(*ast.AssignStmt)
	switch {
	case first == nil || isAssignment && assignment.Tok == token.DEFINE:
		return false
	case !isAssignment || condition == nil || len(assignment.Rhs) != 1:
		return true
	}
	return !namesErr(assignment.Lhs[len(assignment.Lhs)-1]) || !namesErr(condition)
}

func namesErr(expression ast.Expr) bool {
	for node := range ast.Preorder(expression) {
		if name, ok := node.(*ast.Ident); ok && name.Name == "err" {
			return true
		}
	}
	return false
}

func TestNoConditionHidesAnEffect(t *testing.T) {
	eachGoFile(t, func(_ string, _ []byte, file *ast.File, positions *token.FileSet) {
		for node := range ast.Preorder(file) {
			hides := false
			switch statement := node.(type) {
			case *ast.IfStmt:
				hides = hidesAnEffect(statement.Init, statement.Cond)
			case *ast.SwitchStmt:
				hides = hidesAnEffect(statement.Init, nil)
			}
			if hides {
				t.Errorf("%s: put the statement before the condition on a line of its own", positions.Position(node.Pos()))
			}
		}
	})
}
