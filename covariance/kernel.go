package covariance

import (
	"cmp"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Kernel is a prior covariance whose parameters may be fixed, started or left to be learned.
// It is immutable and comparable. The zero Kernel stands for the default, which is Matern52().
//
// Constructors never fail: a kernel with a bad parameter is refused where it is used.
type Kernel struct{ text string }

// Parse reads the kernel language, as in "matern32(length~90d) + periodic(period=1y) * rbf".
// Its errors point at the place. Empty text gives the zero Kernel.
func Parse(text string) (Kernel, error) {
	if text == "" {
		return Kernel{}, nil
	}
	e, err := kernel.Parse(text)
	if err != nil {
		return Kernel{}, err
	}
	return Kernel{e.String()}, nil
}

// MustParse is Parse for text that is known to be right. It panics on an error.
func MustParse(text string) Kernel {
	k, err := Parse(text)
	if err != nil {
		panic(err)
	}
	return k
}

// Auto asks the fit to search for a kernel. It cannot be part of a sum or product.
func Auto() Kernel { return Kernel{"auto"} }

// String returns text that Parse turns back into k. It is empty for the zero Kernel.
func (k Kernel) String() string { return k.text }

// MarshalText returns the text form.
func (k Kernel) MarshalText() ([]byte, error) { return []byte(k.text), nil }

// UnmarshalText sets k to the kernel that the text spells.
func (k *Kernel) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	if err == nil {
		*k = parsed
	}
	return err
}

// fromText returns the kernel in its usual spelling. Bad text is kept, to be refused on use.
func fromText(text string) Kernel {
	if k, err := Parse(text); err == nil {
		return k
	}
	return Kernel{text}
}

// Sum is the covariance of a sum of independent functions.
func Sum(first Kernel, rest ...Kernel) Kernel { return combine(" + ", first, rest) }

// Product multiplies kernels. Only the first has a free variance.
func Product(first Kernel, rest ...Kernel) Kernel { return combine(" * ", first, rest) }

func combine(op string, first Kernel, rest []Kernel) Kernel {
	if len(rest) == 0 {
		return first
	}
	text := "(" + first.orDefault() + ")"
	for _, k := range rest {
		text += op + "(" + k.orDefault() + ")"
	}
	return fromText(text)
}

func (k Kernel) orDefault() string { return cmp.Or(k.text, Matern52().text) }
