#pragma once

// Functions of a matrix that go through its eigenvalues or singular values. Each entry of a result is one
// node, Op::spectral. Eigenvectors have no derivatives where eigenvalues meet, but these functions do, so
// they are differentiated as a whole, through a series.

#include <span>
#include <vector>

#include "engine/symbolic/matrix.h"

namespace yasps {

// An Op::spectral node has the index 9 * kind + entry.
enum class Spectral { exp, log, sqrt, polar };

// V f(Λ) V', where V Λ V' is the symmetric part of a matrix of up to 3x3.
Matrix symmetric_function(Spectral kind, const Matrix& a);
// Of that symmetric part, descending.
Matrix eigenvalues(const Matrix& a);
// R in A = R S, where S is symmetric: the rotation that is nearest to A. With fewer columns than rows, it is
// those columns of a rotation.
Matrix polar(const Matrix& a);
// The identity of this size, with a square matrix in its upper left corner.
Matrix embed(const Matrix& a, int size);

// The function of a 3x3 matrix, in plain operations and an SVD.
Matrix spectral_value(Spectral kind, const Matrix& a);
// Its series to second order in a - `at`. All coefficients are functions of `at`.
Matrix spectral_series(Spectral kind, const Matrix& a, const Matrix& at);
// Replaces every Op::spectral by its value, for a kernel or an interpreter.
std::vector<Expr> lower_spectral(std::span<const Expr> roots);

}  // namespace yasps
