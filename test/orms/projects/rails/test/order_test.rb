require_relative "../config/environment"
require "rails/test_help"
require_relative "test_helper"

class OrderTest < ActiveSupport::TestCase
  parallelize(workers: 1) # or PARALLEL_WORKERS
  fixtures :all

  test "fixtures have their times, and refer to each other" do
    assert_equal [items(:tea).order], Order.since(1.hour.ago)
    assert_in_delta 5.minutes.ago, orders(:recent).created_at, 300
    assert_in_delta 3.days.ago, orders(:overdue).created_at, 300
  end

  test "a new order follows the fixtures, and can be changed" do
    order = Order.create!(note: "new")
    order.update!(note: "changed")
    assert_in_delta Time.current, order.reload.created_at, 60
    assert_equal [order, orders(:recent)], Order.where(created_at: 1.hour.ago..).order(created_at: :desc)
  end

  test "a time that is not the key's is refused" do
    error = assert_raises(ActiveRecord::StatementInvalid) { Order.create!(created_at: 1.day.ago) }
    assert_match(/_at\(\)/, error.message)
  end
end
