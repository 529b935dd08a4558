package lsp

import (
	"fmt"
	"slices"
)

// These are the parts of the Language Server Protocol 3.17 that are used.

// A position counts lines, and UTF-16 code units in a line, from 0.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type extent struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string `json:"uri"`
	Range extent `json:"range"`
}

type textEdit struct {
	Range   extent `json:"range"`
	NewText string `json:"newText"`
}

type workspaceEdit struct {
	Changes map[string][]textEdit `json:"changes"`
}

// params holds the parameters of any request or notification.
type params struct {
	TextDocument struct {
		URI        string `json:"uri"`
		LanguageID string `json:"languageId"`
		Version    int    `json:"version"`
		Text       string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range *extent `json:"range"`
		Text  string  `json:"text"`
	} `json:"contentChanges"`
	Position position `json:"position"`
	Range    extent   `json:"range"`
	NewName  string   `json:"newName"`
	Context  struct {
		IncludeDeclaration bool     `json:"includeDeclaration"`
		Only               []string `json:"only"`
	} `json:"context"`

	Capabilities     capabilities `json:"capabilities"`
	RootURI          string       `json:"rootUri"`
	WorkspaceFolders []struct {
		URI string `json:"uri"`
	} `json:"workspaceFolders"`
}

// capabilities says what an editor can take, beyond what every editor must.
type capabilities struct {
	Workspace struct {
		Watching struct {
			Offered bool `json:"dynamicRegistration"`
		} `json:"didChangeWatchedFiles"`
	} `json:"workspace"`
	TextDocument struct {
		Hover struct {
			Formats []string `json:"contentFormat"` // the one it prefers comes first
		} `json:"hover"`
		Completion struct {
			Kinds struct {
				Known []int `json:"valueSet"`
			} `json:"completionItemKind"`
		} `json:"completion"`
		Rename struct {
			Prepares bool `json:"prepareSupport"`
		} `json:"rename"`
		CodeAction struct {
			Literals *struct{} `json:"codeActionLiteralSupport"`
		} `json:"codeAction"`
	} `json:"textDocument"`
}

func (c capabilities) prefersMarkdown() bool {
	formats := c.TextDocument.Hover.Formats
	at := slices.Index(formats, "markdown")
	return at >= 0 && !slices.Contains(formats[:at], "plaintext")
}

func (c capabilities) takesQuickFixes() bool { return c.TextDocument.CodeAction.Literals != nil }

// itemKind keeps to the protocol's first kinds for an editor that lists none.
func (c capabilities) itemKind(kind int) int {
	if kind > itemLastOfFirst && c.TextDocument.Completion.Kinds.Known == nil {
		return itemValue
	}
	return kind
}

// offer returns the server's side of the handshake.
func (c capabilities) offer() []byte {
	rename, fixes := "true", "false"
	if c.TextDocument.Rename.Prepares {
		rename = `{"prepareProvider": true}`
	}
	if c.takesQuickFixes() {
		fixes = `{"codeActionKinds": ["quickfix"]}`
	}
	return fmt.Appendf(nil, initialised, rename, fixes)
}

type diagnostic struct {
	Range    extent    `json:"range"`
	Severity int       `json:"severity"`
	Code     string    `json:"code,omitempty"`
	Source   string    `json:"source"`
	Message  string    `json:"message"`
	Related  []related `json:"relatedInformation,omitempty"`
}

type related struct {
	Location location `json:"location"`
	Message  string   `json:"message"`
}

const (
	severityError   = 1
	severityWarning = 2
)

type published struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version,omitempty"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type shownMessage struct {
	Type    int    `json:"type"` // a severity
	Message string `json:"message"`
}

type codeAction struct {
	Title       string        `json:"title"`
	Kind        string        `json:"kind"`
	Diagnostics []diagnostic  `json:"diagnostics"`
	IsPreferred bool          `json:"isPreferred"`
	Edit        workspaceEdit `json:"edit"`
}

type completionItem struct {
	Label    string   `json:"label"`
	Kind     int      `json:"kind"`
	Detail   string   `json:"detail,omitempty"`
	SortText string   `json:"sortText"`
	TextEdit textEdit `json:"textEdit"`
}

type hover struct {
	Contents struct {
		Kind  string `json:"kind"`
		Value string `json:"value"`
	} `json:"contents"`
	Range extent `json:"range"`
}

type semanticTokens struct {
	Data []int `json:"data"`
}

// Codes of errors, besides those of JSON-RPC.
const (
	codeNotInitialised = -32002
	codeRequestFailed  = -32803
)

// A change of kind 2 names a range.
const initialised = `{
	"serverInfo": {"name": "continuum"},
	"capabilities": {
		"positionEncoding": "utf-16",
		"textDocumentSync": {"openClose": true, "change": 2, "save": true},
		"completionProvider": {"triggerCharacters": [".", "["]},
		"hoverProvider": true,
		"definitionProvider": true,
		"referencesProvider": true,
		"renameProvider": %s,
		"documentFormattingProvider": true,
		"codeActionProvider": %s,
		"semanticTokensProvider": {"full": true, "legend": {"tokenModifiers": ["declaration", "readonly"], "tokenTypes": [
			"namespace", "variable", "struct", "property", "class", "event", "parameter",
			"keyword", "enumMember", "type", "function", "string", "number", "comment"
		]}}
	}
}`

const watchPolicies = `{"registrations": [{"id": "policies", "method": "workspace/didChangeWatchedFiles",
	"registerOptions": {"watchers": [{"globPattern": "**/*.pi"}]}}]}`

// These follow the legend above.
const (
	tokenNamespace = iota
	tokenVariable
	tokenStruct
	tokenProperty
	tokenClass
	tokenEvent
	tokenParameter
	tokenKeyword
	tokenEnumMember
	tokenType
	tokenFunction
	tokenString
	tokenNumber
	tokenComment
)

const (
	modifierDeclaration = 1 << iota
	modifierReadonly
)

// The kinds of completion item.
const (
	itemFunction    = 3
	itemField       = 5
	itemVariable    = 6
	itemClass       = 7
	itemModule      = 9
	itemValue       = 12
	itemKeyword     = 14
	itemLastOfFirst = 18 // of those in the protocol's first version
	itemEnumMember  = 20
	itemConstant    = 21
	itemStruct      = 22
	itemEvent       = 23
	itemType        = 25
)
