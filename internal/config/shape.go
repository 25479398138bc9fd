package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// synonyms are what other tools call our keys.
var synonyms = map[string]string{
	"queries": "workload", "migrations": "dir", "out": "dir", "output": "dir",
	"engine": "dialect", "ignore": "dismiss", "exclude": "skip", "version": "pg-version",
	"max-indexes": "indexes.max-per-table",
}

// conform checks a node against the type that it will fill, and wraps a lone value in the
// list that is expected. key is the node's dotted path.
func conform(node *yaml.Node, want reflect.Type, key string) error {
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	if node.Kind == yaml.AliasNode {
		*node = *node.Alias
	}
	switch {
	case node.Tag == "!!null":
		return nil
	case isScalar(want):
		return conformScalar(node, want, key)
	case want.Kind() == reflect.Slice:
		return conformList(node, want.Elem(), key)
	case node.Kind != yaml.MappingNode:
		return errorAt(node, "%s must hold \"key: value\" lines", cmp.Or(key, "the file"))
	default:
		return conformMapping(node, want, key)
	}
}

func conformScalar(node *yaml.Node, want reflect.Type, key string) error {
	err := node.Decode(reflect.New(want).Interface())
	_, wrongType := errors.AsType[*yaml.TypeError](err)
	_, wrongTime := errors.AsType[*time.ParseError](err)
	switch {
	case wrongType, wrongTime:
		return errorAt(node, "%s must be %s", key, describe(want))
	case err != nil:
		return errorAt(node, "%s: %v", key, err)
	}
	return nil
}

func conformList(node *yaml.Node, item reflect.Type, key string) error {
	if node.Kind != yaml.SequenceNode {
		node.Content = []*yaml.Node{new(*node)}
		node.Kind, node.Tag, node.Value = yaml.SequenceNode, "!!seq", ""
	}
	var errs []error
	for _, child := range node.Content {
		errs = append(errs, conform(child, item, "each item of "+key))
	}
	return errors.Join(errs...)
}

func conformMapping(node *yaml.Node, want reflect.Type, parent string) error {
	var errs []error
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0], pair[1]
		key := strings.TrimPrefix(parent+"."+name.Value, ".")
		switch {
		case parent == "dismiss" && (value.Tag == "!!null" || strings.TrimSpace(value.Value) == ""):
			errs = append(errs, errorAt(name, "give the reason for dismissing %s after the colon", name.Value))
		case want.Kind() == reflect.Map:
			errs = append(errs, conform(value, want.Elem(), key))
		case fields(want)[name.Value] == nil:
			errs = append(errs, errorAt(name, "unknown key %q; %s", key, suggest(name.Value, want)))
		default:
			errs = append(errs, conform(value, fields(want)[name.Value], key))
		}
	}
	return errors.Join(errs...)
}

func isScalar(t reflect.Type) bool {
	if t == reflect.TypeFor[time.Time]() || reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		return true
	}
	return t.Kind() != reflect.Struct && t.Kind() != reflect.Map && t.Kind() != reflect.Slice
}

func describe(t reflect.Type) string {
	switch value := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return "a time such as 2026-01-02T15:04:05Z"
	case t == reflect.TypeFor[time.Duration]():
		return "a duration such as 90s"
	case value.CanInt(), value.CanUint():
		return "a whole number"
	case value.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	default:
		return "a single value"
	}
}

// fields maps a struct's YAML keys to their types.
func fields(t reflect.Type) map[string]reflect.Type {
	found := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if option == "inline" {
			maps.Copy(found, fields(field.Type))
		} else if name != "-" && field.IsExported() {
			found[cmp.Or(name, strings.ToLower(field.Name))] = field.Type
		}
	}
	return found
}

// keys lists the dotted path of every key under a type.
func keys(t reflect.Type) []string {
	if isScalar(t) {
		return nil
	}
	if t.Kind() != reflect.Struct {
		return keys(t.Elem())
	}
	var paths []string
	for name, field := range fields(t) {
		paths = append(paths, name)
		for _, below := range keys(field) {
			paths = append(paths, name+"."+below)
		}
	}
	slices.Sort(paths)
	return paths
}

// suggest names the key that was meant, which may belong one level further down.
func suggest(name string, within reflect.Type) string {
	name = strings.ToLower(name)
	known := fields(within)
	if meant := synonyms[name]; slices.Contains(keys(within), meant) {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	distance := func(path string) int {
		whole := levenshtein.ComputeDistance(name, path)
		return min(whole, 1+levenshtein.ComputeDistance(name, path[strings.LastIndex(path, ".")+1:]))
	}
	nearest := slices.MinFunc(keys(within), func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(name)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the keys here are " + strings.Join(slices.Sorted(maps.Keys(known)), ", ")
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", FileName, node.Line, fmt.Sprintf(format, args...))
}
