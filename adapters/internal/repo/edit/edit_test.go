package edit_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"continuum/adapters/internal/markdown"
	"continuum/adapters/internal/repo/edit"
	"continuum/adapters/internal/repo/record"
)

func draft(t *testing.T, text string) *edit.Draft {
	t.Helper()
	note, err := record.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return edit.New(note)
}

func firstRow(d *edit.Draft) markdown.Row { return d.Sections[0].Tables()[0].Rows[0] }

func TestAnEditChangesOnlyItsOwnBytes(t *testing.T) {
	const head = "## T\n| A | B |\n|:--|--:|\n"
	b := edit.Cell{Column: "B", Usual: 1, Value: "v"}
	for name, c := range map[string]struct {
		before, after string
		change        func(*edit.Draft)
	}{
		"a field with its continuation": {"---\na: >\n  x\n  y\nb:  c  \n---\n", "---\na: \"v\"\nb:  c  \n---\n", func(d *edit.Draft) { d.SetField("a", "v") }},
		"a field that is already right": {"---\na: v\n---\n", "---\na: v\n---\n", func(d *edit.Draft) { d.SetField("a", "v") }},
		"a missing field":               {"---\na: 1\n---", "---\na: 1\nb: \"v\"\n---", func(d *edit.Draft) { d.SetField("b", "v") }},
		"an unindented list":            {"---\na:\n- x\n- y\nb: 1\n---\n", "---\na: [\"v\"]\nb: 1\n---\n", func(d *edit.Draft) { d.SetList("a", []string{"v"}) }},
		"a bullet, not its example": {
			"## T\n```\n- L: x\n```\n* **L:** old\n  more\n- M: m", "## T\n```\n- L: x\n```\n* **L:** C:\\new \\d+ $1\n- M: m",
			func(d *edit.Draft) { d.SetBullet("T", "L", `C:\new \d+ $1`) },
		},
		"a cell of an aligned row": {head + "| a    |   b |\n", head + "| a    |   v |\n", func(d *edit.Draft) { d.SetCells(firstRow(d), b) }},
		"an empty cell":            {head + "| a |  |\n", head + "| a | v |\n", func(d *edit.Draft) { d.SetCells(firstRow(d), b) }},
		"a cell with no room":      {head + "|a||\n", head + "|a| v |\n", func(d *edit.Draft) { d.SetCells(firstRow(d), b) }},
		"a short row":              {head + "| a\\|z |\n", head + "| a\\|z | v |\n", func(d *edit.Draft) { d.SetCells(firstRow(d), b) }},
		"a row at the file's end":  {head + "| a | b |", head + "| a | b |\n|  | v |", func(d *edit.Draft) { d.AddRow("T", b) }},
		"a first row":              {head + "\ntext\n", head + "|  | v |\n\ntext\n", func(d *edit.Draft) { d.AddRow("T", b) }},
		"a first box":              {"## T\n\n### U\n\n## V\n", "## T\n\n### U\n\n- [ ] v\n\n## V\n", func(d *edit.Draft) { d.AddCheckbox("T", "v") }},
		"a second box":             {"## T\n- [x] a\n  more\ntext\n", "## T\n- [x] a\n  more\n- [ ] v\ntext\n", func(d *edit.Draft) { d.AddCheckbox("T", "v") }},
		"a template's box":         {"## T\n- [ ] Criterion 1\n", "## T\n- [ ] v\n", func(d *edit.Draft) { d.AddCheckbox("T", "v") }},
	} {
		for _, saved := range []struct{ mark, newline string }{{"", "\n"}, {"\ufeff", "\r\n"}, {"", "\r"}} {
			as := func(text string) string { return saved.mark + strings.ReplaceAll(text, "\n", saved.newline) }
			d := draft(t, as(c.before))
			c.change(d)
			if d.Text != as(c.after) || d.Err() != nil {
				t.Errorf("%s: got %q, %v; want %q", name, d.Text, d.Err(), as(c.after))
			}
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for cause, change := range map[string]func(*edit.Draft){
		"no front matter": func(d *edit.Draft) { d.SetField("a", "v") },
		`"## U"`:          func(d *edit.Draft) { d.SetBullet("U", "L", "v") },
		`"- L:"`:          func(d *edit.Draft) { d.SetBullet("T", "L", "v") },
		"no table":        func(d *edit.Draft) { d.AddRow("T") },
	} {
		d := draft(t, "## T\n")
		change(d)
		if d.Err() == nil || !strings.Contains(d.Err().Error(), cause) {
			t.Errorf("got %v, want %s", d.Err(), cause)
		}
	}
}

func TestAnyTextComesBackAndStaysText(t *testing.T) {
	pieces := []string{"[", "[[", "]]", "{", "{{", "KEY", "}}", "|", `\`, `"`, "'", "<!--", "\n## X\n", "\r", "```", ", ", ": ", " #", "é", "\x1b", "\x00", "\xff", "---", "$1", "a"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		typed := "x"
		for range random.IntN(7) {
			typed += pieces[random.IntN(len(pieces))]
		}
		line := edit.Line(typed)
		d := draft(t, "---\na: 1\n---\n## T\n- L:\n\n|A|B|C|\n|-|-|-|\n|a|b|c|\n")
		d.SetField("a", line)
		d.SetList("b", []string{line, "z"})
		d.SetBullet("T", "L", line)
		d.SetCells(firstRow(d), edit.Cell{Column: "B", Value: line})
		bullet, _ := d.Sections[0].Bullet("L")
		row := firstRow(d)
		names, _ := d.Placeholders()
		if d.Value("a") != line || !slices.Equal(d.List("b"), []string{line, "z"}) || edit.Typed(bullet.Value) != line || edit.Typed(row.Cell(1)) != line ||
			row.Cell(2) != "c" || len(d.Sections) != 1 || len(d.Links())+len(names) > 0 || d.Err() != nil {
			t.Fatalf("%q became:\n%s", line, d.Text)
		}
	}
}

func TestALineKeepsItsWords(t *testing.T) {
	for typed, want := range map[string]string{
		" a\r\n\n  b\tc  d ":       "a b c  d",
		"می\u200cخواهم 10\u00a0kg": "می\u200cخواهم 10\u00a0kg",
		"\u200b\u00a0":             "",
		"a\u202eb":                 `a\u202eb`,
	} {
		if got := edit.Line(typed); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASecretIsNotRecorded(t *testing.T) {
	token := "gh" + "p_" + strings.Repeat("FAKE", 9)
	if line := edit.Line("curl -H 'Authorization: " + token + "'"); strings.Contains(line, token) || !strings.HasPrefix(line, "curl") {
		t.Error(line)
	}
}
