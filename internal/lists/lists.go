// Package lists has the operations on slices that the standard library lacks.
package lists

import "slices"

// First returns the first item that matches, or nil.
func First[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// Without returns the list without an item. It does not change the original, so a loop over that may go on.
func Without[T comparable](items []T, item T) []T {
	if i := slices.Index(items, item); i >= 0 {
		return append(items[:i:i], items[i+1:]...)
	}
	return items
}

// With appends the items that the list does not have yet.
func With[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// All reports whether every item passes a test.
func All[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// Map converts each item of a list.
func Map[T, U any](items []T, convert func(T) U) []U {
	if len(items) == 0 {
		return nil
	}
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
