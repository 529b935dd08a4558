package starter

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"continuum/adapters/internal/authoring/infer"
	"continuum/adapters/internal/files"
	"continuum/lang/format"
	"continuum/lang/schema"
)

// MCPPolicy is the name of the policy that WriteMCP writes.
const MCPPolicy = "mcp.pi"

// A Tool is one that an MCP server lists.
type Tool struct {
	Server, Name string // the server's is empty if it has none
	Schema       jsontext.Value
	Destructive  bool
}

const mcpHead = `// A gate in front of MCP servers, to be run with continuum proxy.
//
// Each tool has an entity with its arguments: add your rules there. If a tool's
// errors leave nothing changed, write "errors have no effect" in its entity.

const calls_a_minute = 120

entity Call {
    tool:        text
    destructive: boolean from "annotations.destructiveHint"
}

// A tool is destructive unless its server says that it is not. To trust one
// anyway, end the rule with: or tool in ["its_name"]
constraint DestructiveToolsAsk {
    rule:    Call must satisfy not destructive
    gate:    ask
    message: "{tool} may overwrite or delete something, so it needs a person."
}
`

const mcpTool = `
constraint %[1]sRate {
    rule:    %[1]s must satisfy count_over(true, "1 minute") <= calls_a_minute
    message: "This tool may be called {calls_a_minute} times a minute. Wait, and try again."
}
`

const mcpTest = `
test %[1]s {
    entity: Call
    given { tool: %[2]s  destructive: %[3]t }
    expect DestructiveToolsAsk %[4]s
    entity: %[5]s
    given { %[6]s }
    expect %[5]sRate satisfied
}
`

// WriteMCP writes a policy for some tools in the current directory, unless its file is already there.
func WriteMCP(tools []Tool) error {
	if len(tools) == 0 {
		return errors.New("the server lists no tool, so there is nothing to write a policy for")
	}
	text, err := format.PiScript(MCPPolicy, []byte(mcpPolicy(tools)))
	if err != nil {
		return err
	}
	if err = files.WriteNew(MCPPolicy, text, 0o666); errors.Is(err, os.ErrExist) {
		return errAlreadyHere(MCPPolicy)
	}
	return err
}

// mcpPolicy copies nothing from a server but names and types, since people and models will read the policy.
func mcpPolicy(tools []Tool) string {
	var writer infer.Writer
	var rules, tests strings.Builder
	writer.Reserve("Call")
	for _, tool := range tools {
		entity, name := writer.Reserve(tool.Server+" "+tool.Name), quoted(tool.Name)
		when, given, fields := "tool == "+name, "tool: "+name, []string{"tool: text"}
		if tool.Server != "" {
			server := quoted(tool.Server)
			when, given, fields = "server == "+server+" and "+when, "server: "+server+"  "+given, slices.Insert(fields, 0, "server: text")
		}
		if described, err := schema.Parse(tool.Schema); err == nil && len(described.Keys()) > 0 {
			fields = append(fields, writer.Fields(infer.FromSchema(described), []string{"input"}, "server", "tool", "calls_a_minute")...)
		}
		fmt.Fprintf(&rules, "\nentity %s when %s {\n%s\n}\n%s", entity, when, strings.Join(fields, "\n"), writer.Records())
		fmt.Fprintf(&rules, mcpTool, entity)
		outcome, status := " goes through", "satisfied"
		if tool.Destructive {
			outcome, status = " needs a person", "violated"
		}
		fmt.Fprintf(&tests, mcpTest, quoted(entity+outcome), name, tool.Destructive, status, entity, given)
	}
	return mcpHead + rules.String() + tests.String()
}

func quoted(text string) string {
	literal, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(literal)
}
