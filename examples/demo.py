"""Cluster scikit-learn's handwritten digits by affinity propagation, and print every score."""

from sklearn.datasets import load_digits

import clustercore as cc

X, digits = load_digits(return_X_y=True)
result = cc.find_exemplars(X, preference="min")

ending = "converged" if result.converged else "did not converge"
print(f"{len(X):,} images of digits in {len(result.exemplars)} clusters")
print(f"{ending} in {result.n_iter} rounds, to a net similarity of {result.net_similarity:,.0f}")
print("the exemplars show", *sorted(digits[result.exemplars]))

print("\nAgainst the true digits")
print(cc.compare(digits, result.labels))

print("\nFrom the points alone")
print(f"silhouette         {cc.silhouette_score(X, result.labels):.4f}")
print(f"Calinski-Harabasz  {cc.calinski_harabasz_score(X, result.labels):.4f}")
print(f"Davies-Bouldin     {cc.davies_bouldin_score(X, result.labels):.4f}")

print()
cc.show_config()
