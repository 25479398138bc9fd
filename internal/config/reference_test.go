package config

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"schemagen/internal/testkit"
)

func TestTheManualListsEveryKeyAndNoOther(t *testing.T) {
	page := testkit.Read(t, "docs/config.md")
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z.-]+)` \\|").FindAllStringSubmatch(page, -1) {
		listed = append(listed, row[1])
	}
	slices.Sort(listed)
	all := keys(reflect.TypeFor[Config]())
	leaves := slices.DeleteFunc(slices.Clone(all), func(key string) bool {
		return slices.ContainsFunc(all, func(other string) bool { return strings.HasPrefix(other, key+".") })
	})
	if diff := cmp.Diff(leaves, listed); diff != "" {
		t.Errorf("docs/config.md:\n%s", diff)
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if _, err := load(t, example[1]); err != nil {
			t.Error(err)
		}
	}
}
