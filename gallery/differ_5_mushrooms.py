"""Mushrooms by their traits.

Multiple correspondence analysis of 22 categorical traits, which never saw the class. A trait lies
towards the mushrooms that have it: a foul odour (`odor=f`) and buff gills (`gill-color=b`) each
mark a poisonous group. Data: UCI Machine Learning Repository, CC BY 4.0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.mushrooms())
    .reduce("mca")
    .color("class")
    .axes(12)
    .style("The traits that mark poisonous mushrooms")
)

if __name__ == "__main__":
    chart.show()
