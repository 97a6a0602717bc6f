"""A-WCF, equation by equation. Pure torch, any dimensions, no I/O.

Shapes: P photos, B questions, n cells along each side of the grid, T tokens, k the shared width.
"""
