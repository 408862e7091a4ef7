// A link to a job still leads there after signing in: the fragment outlives the redirect.
document.querySelector("form").action = `sign-in${location.hash}`;
