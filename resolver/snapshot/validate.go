package snapshot

// Validate returns the *Error that keeps a document from being JSON, or nil.
func Validate(document []byte) error {
	s := &scanner{data: string(document)}
	start, _ := space(s.data, 0)
	if end := s.skip(&s.astray, start, 0); end >= 0 {
		end, _ = space(s.data, end)
		if end < len(s.data) {
			s.unexpected(end, endOfDocument)
		}
	}
	if s.err != nil {
		return s.err
	}
	return nil
}
