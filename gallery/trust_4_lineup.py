"""A line-up of t-SNEs.

One panel is a map of 178 wines. The others are maps of noise with the same covariance, and they
have clumps too. If you can pick the wines out, their clusters are real at p = 1/9. Then ask
`chart.answer()`.
"""

from hdgram import datasets, hd

chart = hd(datasets.wine()).reduce("tsne", perplexity=8).lineup().style("Which one is the data?")

if __name__ == "__main__":
    chart.show()
