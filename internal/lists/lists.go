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

// With appends an item, unless the list has it.
func With[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
