package syntax

import "iter"

// Forms yields each item of a block with an example of it; for "", each block.
func Forms(block string) iter.Seq2[string, string] {
	if block == "" {
		return blockForms.All()
	}
	return itemForms(block).All()
}
