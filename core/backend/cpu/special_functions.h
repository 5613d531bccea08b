// The scalar functions that the standard library lacks, or has only in a form that is not
// thread-safe.
#pragma once

namespace moxie::cpu {

double erfinv(double y);
// The logarithm of the absolute value of the gamma function.
double log_gamma(double x);
double digamma(double x);
// Hurwitz's: the sum of (x + k)^-order over k >= 0, for a whole order of 2 or more.
double zeta(double x, double order);

}  // namespace moxie::cpu
