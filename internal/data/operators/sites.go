// Package operators turns the operators of package covariance into the sites of package kernel.
package operators

import (
	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/kernel"
)

// Sites checks the operators and returns them in columns, not yet embedded. The sites are plain
// if every operator is a value.
func Sites(ops []covariance.Operator, inputs int) (*kernel.Sites, error) {
	return kernel.SitesOf(ops, inputs)
}
