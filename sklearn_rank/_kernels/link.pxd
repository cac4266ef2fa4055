# The likelihood behind every logistic model: a softmax over one or two heads and a fixed logit of 0.

from sklearn_rank._kernels.simd cimport *

cdef enum:
    MAX_HEADS = 2

cdef struct Softmax:
    vec logits[MAX_HEADS]
    vec top  # the largest logit, 0 included
    vec exps[MAX_HEADS]  # exp(logit - top)
    vec beyond_one  # their sum, with the fixed logit's, less 1: apart from the 1, a tiny sum keeps its digits


cdef inline vec exp_of_negative(vec x) noexcept nogil:
    # Adding 1.5 * 2^23 rounds to a whole number, which lands in the lowest bits; 127 is the exponent's bias.
    cdef vec rounder = vec_of(12582912 + 127)
    x = vec_max(vec_of(-80), x)
    cdef vec power = vec_fma(x, vec_of(1.442695041), rounder)
    cdef vec rest = vec_fma(vec_sub(power, rounder), vec_of(-0.693147181), x)
    cdef vec series = vec_fma(rest, vec_of(0.00829031), vec_of(0.04189793))
    series = vec_fma(rest, series, vec_of(0.16667636))
    series = vec_fma(rest, series, vec_of(0.49999150))
    series = vec_fma(rest, series, vec_of(0.99999970))
    series = vec_fma(rest, series, vec_of(1))
    return vec_mul(series, vec_to_exponent(power))


cdef inline vec log1p_up_to_two(vec x) noexcept nogil:
    # log(1 + x) = 2 atanh(x / (2 + x)), fitted to a relative error of 1e-6
    cdef vec ratio = vec_div(x, vec_add(x, vec_of(2)))
    cdef vec square = vec_mul(ratio, ratio)
    cdef vec series = vec_fma(square, vec_of(0.38141835), vec_of(0.24877083))
    series = vec_fma(square, series, vec_of(0.40321212))
    series = vec_fma(square, series, vec_of(0.66658036))
    return vec_mul(ratio, vec_fma(square, series, vec_of(2)))


cdef inline void exponentiate(int n_heads, Softmax* softmax) noexcept nogil:
    cdef int head
    softmax.top = softmax.beyond_one = vec_of(0)
    for head in range(n_heads):
        softmax.top = vec_max(softmax.top, softmax.logits[head])
    if vec_greater_bits(softmax.top, vec_of(0)):  # rare among unrated pairs
        softmax.beyond_one = vec_sub(exp_of_negative(vec_sub(vec_of(0), softmax.top)), vec_of(1))
    for head in range(n_heads):
        softmax.exps[head] = exp_of_negative(vec_sub(softmax.logits[head], softmax.top))
        softmax.beyond_one = vec_add(softmax.beyond_one, softmax.exps[head])


cdef inline vec loss_and_slopes(
    int n_heads, const Softmax* softmax, vec mass, const vec* targets, vec* slopes_out
) noexcept nogil:
    """mass * log(1 + sum(exp(logits))) - sum(targets * logits), and its slope along each logit."""
    cdef int head
    cdef vec scale = vec_div(mass, vec_add(softmax.beyond_one, vec_of(1)))
    cdef vec loss = vec_mul(mass, vec_add(softmax.top, log1p_up_to_two(softmax.beyond_one)))
    for head in range(n_heads):
        slopes_out[head] = vec_sub(vec_mul(softmax.exps[head], scale), targets[head])
        loss = vec_sub(loss, vec_mul(targets[head], softmax.logits[head]))
    return loss


cdef inline vec softmax_loss(
    int n_heads, const vec* logits, vec mass, const vec* targets, vec* slopes_out
) noexcept nogil:
    """Both stages at once."""
    cdef Softmax softmax
    cdef int head
    for head in range(n_heads):
        softmax.logits[head] = logits[head]
    exponentiate(n_heads, &softmax)
    return loss_and_slopes(n_heads, &softmax, mass, targets, slopes_out)


cdef inline float target_of(float target, int head, int n_heads) noexcept nogil:
    """A row stores one target. With two heads, its sign says which of them it belongs to."""
    if n_heads == 1:
        return target
    return max(-target if head else target, <float>0)
