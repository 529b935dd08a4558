package scrub

// A keyReading is what a key says, whatever document it is in.
type keyReading struct {
	kind   kind // of its value
	naming bool // its value names the entry
}

// knownKeys remembers keys that hold no secret. Most strings of a document are
// keys, and they recur, within it and in the next. A key takes the place of any
// other with the same hash.
type knownKeys [256]knownKey

type knownKey struct {
	text   [29]byte
	length uint8
	keyReading
}

// read returns a key without its secrets, and what it says.
func (k *knownKeys) read(text string) (clean string, reading keyReading) {
	n := len(text)
	if n == 0 || n > len(k[0].text) {
		return readKey(text)
	}
	slot := &k[text[0]*31+text[n/2]*7+text[n-1]*53+uint8(n)*17]
	if string(slot.text[:slot.length]) == text {
		return text, slot.keyReading
	}
	clean, reading = readKey(text)
	if clean == text {
		slot.length, slot.keyReading = uint8(copy(slot.text[:], text)), reading
	}
	return clean, reading
}

func readKey(text string) (string, keyReading) {
	return Field("", text), keyReading{kindOf(text), namesEntry(text)}
}
