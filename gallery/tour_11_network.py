"""Inside a small neural network.

On the left, twelve hidden units have pulled the digits apart. On the right, the class
probabilities read from them sit at the corners of a simplex, and doubtful digits lie along its
edges.
"""

from hdgram import datasets, hd

hidden = hd(datasets.digit_activations()).color("digit")
chart = (hidden.tour() | hidden.predict("logistic", "digit", probabilities=True).simplex()).style(
    "Digits as a neural network sees them"
)

if __name__ == "__main__":
    chart.show()
