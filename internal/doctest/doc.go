// Package doctest has only tests. They type-check every Go block of the repository's Markdown files, and follow every
// relative link.
//
// A block that begins with a package clause is checked as it stands. Any other is a fragment: imports, if it has any,
// and then either declarations or the statements of a function that returns an error. A fragment may leave variables
// unused, and may use or redeclare the packages and names of testdata/prelude.go.
package doctest
