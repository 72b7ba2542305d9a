/* The values of lane_problem.variant in the Hessenberg and Schur kernels. The first of each is the
 * decomposition itself, and the others serve derivatives. */
#ifndef LANEWISE_KERNELS_SPECTRAL_VARIANTS_H
#define LANEWISE_KERNELS_SPECTRAL_VARIANTS_H

enum { HESSENBERG_FACTORS, HESSENBERG_COMMUTATOR };
enum { SCHUR_FACTORS, SCHUR_RESOLVENT, SCHUR_LEFT_EIGENVECTORS };

#endif
