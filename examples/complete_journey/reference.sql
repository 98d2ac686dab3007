-- The same training set in batch SQL, from the same Parquet files.
with bought as (
    select cut_date, household_id as hh_id,
        count(distinct basket_id) filter (age <= interval 7 days) as buy_baskets_7d,
        count(distinct basket_id) filter (age <= interval 30 days) as buy_baskets_30d,
        count(distinct basket_id) filter (age <= interval 90 days) as buy_baskets_90d,
        sum(sales_value) filter (age <= interval 7 days) as buy_spend_7d,
        sum(sales_value) filter (age <= interval 30 days) as buy_spend_30d,
        sum(sales_value) filter (age <= interval 90 days) as buy_spend_90d,
        max(transaction_timestamp) as buy_last_at,
        count(distinct store_id) as buy_stores,
        sum(retail_disc) / nullif(sum(sales_value + retail_disc), 0) as buy_discount_share,
        count(distinct department) as buy_departments,
        sum(sales_value) filter (brand = 'Private') / nullif(sum(sales_value), 0)
            as buy_own_brand_share
    from (
        select *, cut_date - transaction_timestamp as age
        from cuts, transactions left join products using (product_id)
        where transaction_timestamp >= cut_date - interval 180 days
            and transaction_timestamp < cut_date
    )
    group by all
), bought_next as (
    select cut_date, household_id as hh_id, count(*) as lines
    from cuts, transactions
    where transaction_timestamp >= cut_date and transaction_timestamp < cut_date + interval 28 days
    group by all
), breadth as (
    select coupon_upc, campaign_id, count(distinct product_id) as products from coupons group by all
), redeemed as (
    select cut_date, household_id as hh_id, count(*) as redemptions,
        avg(coalesce(products, 0)) as red_coupon_breadth
    from cuts, coupon_redemptions left join breadth using (coupon_upc, campaign_id)
    where redemption_date >= cut_date - interval 180 days and redemption_date < cut_date
    group by all
)
select bought.*,
    coalesce(redemptions, 0) as red_count,
    red_coupon_breadth,
    coalesce(lines, 0) as buy_next_lines,
    datediff('day', buy_last_at, cut_date) as hh_days_idle,
    lines is null as hh_churned
from bought
    left join bought_next using (cut_date, hh_id)
    left join redeemed using (cut_date, hh_id)
where buy_baskets_90d > 0
