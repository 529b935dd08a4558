package mcpwire

import (
	"errors"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"

	"continuum/adapters/service"
	"continuum/lang/plain"
)

// Path is where the HTTP transport answers.
const Path = "/mcp"

// CheckVersion applies the rules by which a request says which revision it speaks.
func (r *Message) CheckVersion(header http.Header) (refusal Reply, refused bool) {
	inBody, inHeader := r.Params.Meta.ProtocolVersion, header.Get(mcp.HeaderProtocolVersion)
	if inBody != "" && inHeader != "" && inBody != inHeader {
		return r.Refuse(mcp.HEADER_MISMATCH, errVersionsDiffer()), true
	}
	for _, version := range []string{inBody, inHeader} {
		if version != "" && !mcp.IsValidProtocolVersion(version) {
			return r.Fail(mcp.UnsupportedProtocolVersionError{Version: plain.Shorten(version), Supported: mcp.ValidProtocolVersions}.JSONRPCError().Error), true
		}
	}
	switch {
	case !r.IsModern() && !mcp.IsModernProtocol(inHeader):
		return Reply{}, false
	case inBody == "" || r.Params.Meta.Capabilities.Kind() != '{':
		return r.Refuse(mcp.INVALID_PARAMS, errors.New("_meta needs "+mcp.MetaKeyProtocolVersion+" and "+mcp.MetaKeyClientCapabilities)), true
	case header == nil:
		return Reply{}, false
	}
	err := mcp.ValidateStandardHeadersFunc(header.Get, inBody, r.Method, func() (string, bool) { return r.nameForHeader(), true })
	if inHeader != inBody {
		err = errVersionsDiffer()
	}
	if err != nil {
		return r.Refuse(mcp.HEADER_MISMATCH, err), true
	}
	return Reply{}, false
}

func errVersionsDiffer() error {
	return mcp.HeaderMismatchError{Header: mcp.HeaderProtocolVersion, Reason: "it must be the version in _meta"}
}

// nameForHeader returns what the header Mcp-Name must repeat.
func (r *Message) nameForHeader() string {
	if r.Method == mcp.MethodResourcesRead {
		return r.Params.URI
	}
	return r.Params.Name
}

// statusOf follows the revision: before 2026-07-28, a 404 meant a lost session.
func statusOf(answer Reply, r *Message, header http.Header) int {
	switch modern := r.IsModern() || mcp.IsModernProtocol(header.Get(mcp.HeaderProtocolVersion)); {
	case answer.Line == nil:
		return http.StatusAccepted
	case answer.Code == 0, !modern && (answer.Code == mcp.METHOD_NOT_FOUND || answer.Code == mcp.INVALID_PARAMS):
		return http.StatusOK
	case answer.Code == mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	case errors.Is(r.Flaw, ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}

// Identity is the name and version that Continuum gives to a peer.
func Identity() mcp.Implementation {
	return mcp.Implementation{Name: "continuum", Version: service.ThisBuild().Version}
}
