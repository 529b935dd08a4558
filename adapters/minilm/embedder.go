package minilm

import "sync"

// An Embedder opens the model when it is first needed, so a program that never
// embeds pays nothing. It is safe for goroutines. After an error it looks
// again, so a running server finds a model that has since been downloaded or mended.
type Embedder struct {
	mu    sync.Mutex
	model *Model
}

// NewEmbedder touches no file.
func NewEmbedder() *Embedder { return new(Embedder) }

// Embed is Model.Embed. It stores nothing, so it is the one for what people say.
func (e *Embedder) Embed(texts []string) ([][]float32, error) {
	return e.with((*Model).Embed, texts)
}

// EmbedWordings returns what Embed would, and keeps the vectors in the user's
// cache directory for later processes. It is for a policy's fixed wordings only.
func (e *Embedder) EmbedWordings(texts []string) ([][]float32, error) {
	return e.with((*Model).embedWordings, texts)
}

func (e *Embedder) with(embed func(*Model, []string) ([][]float32, error), texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	model, err := e.open()
	if err != nil {
		return nil, err
	}
	return embed(model, texts)
}

func (e *Embedder) open() (_ *Model, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.model == nil || !e.model.mapping.unchanged() {
		e.model, err = Open()
	}
	return e.model, err
}
