# Other people's imitations of Stripe and GitHub, and Stripe's SDK. The tests start them.
npm ci --prefix test/stand-ins --include=dev --ignore-scripts
