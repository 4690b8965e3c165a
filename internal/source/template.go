package source

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Template is the shape of an event, or of one of its parts, with an expression
// in place of each value. It is an expression, an object or a list.
type Template struct {
	Expression string
	// Fields keep the order in which they were written, and so do a key's coordinates.
	Fields []Field
	Items  []Template
}

// Field is a member of a [Template] that is an object.
type Field struct {
	Name string
	Template
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (t *Template) UnmarshalYAML(n *yaml.Node) error {
	*t = Template{}
	switch n.Kind {
	case yaml.AliasNode:
		return t.UnmarshalYAML(n.Alias)
	case yaml.SequenceNode:
		t.Items = make([]Template, len(n.Content))
		for i, item := range n.Content {
			if err := t.Items[i].UnmarshalYAML(item); err != nil {
				return err
			}
		}
	case yaml.MappingNode:
		t.Fields = []Field{}
		for i := 0; i < len(n.Content); i += 2 {
			if err := t.addField(n.Content[i], n.Content[i+1]); err != nil {
				return err
			}
		}
	default:
		if n.ShortTag() == "!!null" {
			return fmt.Errorf("line %d: a value is empty: give an expression, and put it in quotes if it holds a comma, a colon or brackets", n.Line)
		}
		t.Expression = n.Value
	}
	return nil
}

func (t *Template) addField(name, value *yaml.Node) error {
	f := Field{Name: name.Value}
	if err := f.UnmarshalYAML(value); err != nil {
		return err
	}
	if name.ShortTag() != "!!merge" {
		t.Fields = append(slices.DeleteFunc(t.Fields, func(merged Field) bool { return merged.Name == f.Name }), f)
		return nil
	}
	// << takes the fields of one object, or of a list of them, that are not given here.
	for _, object := range append(f.Items, f.Template) {
		for _, merged := range object.Fields {
			if !t.has(merged.Name) {
				t.Fields = append(t.Fields, merged)
			}
		}
	}
	return nil
}

func (t *Template) has(name string) bool {
	return slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Name == name })
}
