"""What a bank's customers ask.

A sentence model embeds each question, and each cluster is named by its own words. Search the map,
or click a question for its neighbours. The script also lists the questions whose category a
classifier believes least. Data: Banking77, by Casanueva and others (2020), CC BY 4.0.
"""

from hdgram import datasets, hd

questions = hd(datasets.banking()).filter("split = 'test'").vectorize("text", "embed")
topics = questions.cluster("leiden", metric="cosine").neighbors(10)
doubtful = questions.predict("logistic", "category").collect().sort("confidence").head(10)

chart = (
    topics.reduce("umap", min_dist=0.5)
    .color("cluster")
    .label("cluster", words="text", size=10)
    .tooltip("category")
    .search("text")
    .style("3,080 questions to a bank", width=720, height=560, legend=False)
)

if __name__ == "__main__":
    chart.show()
